package libraries

// A program is a directory under programs.
type program struct {
	name string
	// library is what it shows to work, as the manual names it.
	library string
	// sets are the fewest sets of rules that admit it, and grants are the capabilities
	// that it needs besides console.write. Each is in order, with spaces between.
	sets, grants string
}

// known is in order of name.
var known = []program{
	{"afero", "github.com/spf13/afero", "@os", "log.write time.now"},
	{"brotli", "github.com/andybalholm/brotli", "", ""},
	{"chi", "github.com/go-chi/chi/v5", "@reflect", ""},
	{"cobra", "github.com/spf13/cobra", "@os @reflect", ""},
	{"decimal", "github.com/shopspring/decimal", "", ""},
	{"deepcopy", "davecgh/go-spew, google/go-cmp, jinzhu/copier, mitchellh/copystructure", "@reflect", "time.now"},
	{"dig", "go.uber.org/dig", "@reflect", "time.now"},
	{"easyjson", "mailru/easyjson, tinylib/msgp", "@reflect", ""},
	{"expfmt", "github.com/prometheus/common/expfmt", "@os @reflect", ""},
	{"fasthash", "cespare/xxhash/v2, spaolacci/murmur3, zeebo/xxh3", "", ""},
	{"fastjson", "buger/jsonparser, valyala/fastjson, valyala/fasttemplate", "@reflect", ""},
	{"flatbuffers", "github.com/google/flatbuffers", "", ""},
	{"funk", "github.com/thoas/go-funk", "@reflect", ""},
	{"github", "github.com/google/go-github", "@reflect", "net.http random.read time.now"},
	{"gjson", "tidwall/gjson, tidwall/sjson", "", ""},
	{"glob", "github.com/gobwas/glob", "", ""},
	{"gocache", "github.com/patrickmn/go-cache", "", "time.now"},
	{"goldmark", "github.com/yuin/goldmark", "", ""},
	{"gonum", "gonum.org/v1/gonum/mat", "", ""},
	{"goquery", "github.com/PuerkitoBio/goquery", "", ""},
	{"hcl", "github.com/hashicorp/hcl/v2", "@reflect", "time.now"},
	{"jose", "github.com/go-jose/go-jose/v4", "@crypto @reflect", "random.read"},
	{"jsoniter", "github.com/json-iterator/go", "@reflect", ""},
	{"jwt", "github.com/golang-jwt/jwt/v5", "@crypto", "random.read time.now"},
	{"logrus", "github.com/sirupsen/logrus", "@os @reflect", "time.now"},
	{"lua", "github.com/yuin/gopher-lua", "@os @reflect", "random.read time.now"},
	{"lz4", "github.com/pierrec/lz4/v4", "", ""},
	{"mergo", "dario.cat/mergo", "@reflect", ""},
	{"mock", "github.com/stretchr/testify/mock", "@reflect", "time.now"},
	{"mux", "github.com/gorilla/mux", "", ""},
	{"oauth2", "golang.org/x/oauth2", "", "log.write net.http time.now"},
	{"ozzo", "github.com/go-ozzo/ozzo-validation/v4", "@crypto @os @reflect", ""},
	{"pongo2", "github.com/flosch/pongo2/v6", "@os @reflect", "log.write random.read time.now"},
	{"protobuf", "google.golang.org/protobuf", "@os @reflect", ""},
	{"resty", "github.com/go-resty/resty/v2", "@os @reflect", "net.http random.read time.now"},
	{"roaring", "github.com/RoaringBitmap/roaring/v2", "", ""},
	{"schema", "github.com/gorilla/schema", "@reflect", ""},
	{"semver", "github.com/Masterminds/semver/v3", "", ""},
	{"spew", "github.com/davecgh/go-spew", "@reflect", ""},
	{"sprig", "github.com/Masterminds/sprig/v3", "@crypto @os @reflect", "random.read time.now"},
	{"starlark", "go.starlark.net", "@os @reflect", "log.write random.read time.now"},
	{"stdcrypto", "crypto", "@crypto", "random.read time.now"},
	{"stdhttp", "net/http", "", "random.read time.now"},
	{"stdparser", "go/parser, go/types", "", ""},
	{"uuid", "github.com/google/uuid", "", ""},
	{"viper", "github.com/spf13/viper", "@os @reflect", "log.write time.now"},
	{"xcrypto", "golang.org/x/crypto", "@crypto @os @reflect", "random.read time.now"},
	{"xid", "github.com/rs/xid", "@crypto @os", "random.read time.now"},
	{"xsync", "puzpuzpuz/xsync/v4, go.uber.org/atomic", "@reflect", "random.read"},
	{"yaml", "gopkg.in/yaml.v3", "@reflect", ""},
	{"zap", "go.uber.org/zap", "@os @reflect", "time.now"},
	{"zerolog", "github.com/rs/zerolog", "@os @reflect", "time.now"},
	{"zstd", "github.com/klauspost/compress", "@crypto", "random.read"},
}
