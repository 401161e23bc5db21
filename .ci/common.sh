# What the release and platform checks share. It is read at the top of the checkout.

module=github.com/cordon/cordon
root=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

step() { printf '\n== %s\n' "$*"; }

# expect WANT COMMAND... fails unless the command succeeds and prints exactly WANT.
expect() {
	local want=$1 got
	shift
	got=$("$@")
	if [ "$got" != "$want" ]; then
		printf '%s printed\n%s\nwant\n%s\n' "$*" "$got" "$want" >&2
		exit 1
	fi
}

# refused TEXT COMMAND... fails unless the command fails, with TEXT in its message.
refused() {
	local text=$1 got
	shift
	if got=$("$@" 2>&1) || [[ $got != *"$text"* ]]; then
		printf '%s printed\n%s\nwant a failure with %s\n' "$*" "$got" "$text" >&2
		exit 1
	fi
}

# without_go runs a program with no environment, and so with no toolchain.
without_go() { env -i PATH=/nonexistent "$@"; }

# new_module copies a directory of testdata here, enters it, and makes it a module.
new_module() {
	cp -R "$root/.ci/testdata/$1" .
	cd "$1"
	go mod init "example.com/$1" 2>/dev/null
}
