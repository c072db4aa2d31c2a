// Package templates holds the text of generated files. Templates decide
// nothing: they lay out a plan. Each feed and each shape has a folder, in which
// parts.tmpl holds the pieces that several files use. Those in table/ serve all.
package templates

import "embed"

// Files holds the templates of generated/.
//
//go:embed root table feed shape
var Files embed.FS
