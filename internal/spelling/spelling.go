// Package spelling measures how alike two words are, so that an error can say which was meant.
package spelling

// Distance counts the insertions, deletions, changes and swaps of bytes that
// turn a into b. It gives up on words whose lengths are far apart.
func Distance(a, b string) int {
	if gap := max(len(a)-len(b), len(b)-len(a)); gap > 3 {
		return gap
	}
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			if i == 0 || j == 0 {
				d[i][j] = i + j
				continue
			}
			change := d[i-1][j-1]
			if a[i-1] != b[j-1] {
				change++
			}
			d[i][j] = min(change, d[i-1][j]+1, d[i][j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				d[i][j] = min(d[i][j], d[i-2][j-2]+1)
			}
		}
	}
	return d[len(a)][len(b)]
}
