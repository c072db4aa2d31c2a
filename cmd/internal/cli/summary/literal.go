package summary

import (
	"go/ast"
	"go/parser"
	"go/token"
	"strconv"
)

// parse gives an empty file for text that is absent or damaged.
func parse(text []byte) *ast.File {
	file, err := parser.ParseFile(token.NewFileSet(), "", string(text), parser.SkipObjectResolution|parser.ParseComments)
	if err != nil {
		return &ast.File{Name: &ast.Ident{}}
	}
	return file
}

// literalsOf gives a file's values of one type, such as ccd.TargetTable, in order.
func literalsOf(file *ast.File, typ string) (found []literal) {
	for node := range ast.Preorder(file) {
		if lit, ok := node.(*ast.CompositeLit); ok && typeName(lit.Type) == typ {
			found = append(found, literal{lit})
		}
	}
	return found
}

func firstOf(file *ast.File, typ string) literal {
	if found := literalsOf(file, typ); len(found) > 0 {
		return found[0]
	}
	return literal{}
}

func typeName(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.Ident:
		return e.Name
	case *ast.SelectorExpr:
		return typeName(e.X) + "." + e.Sel.Name
	case *ast.IndexListExpr:
		return typeName(e.X)
	}
	return ""
}

// literal is a Go value as it is written. One that is absent reads as zero, as it does in Go.
type literal struct{ ast.Expr }

func (l literal) items() []literal {
	var items []literal
	if lit, ok := l.Expr.(*ast.CompositeLit); ok {
		for _, e := range lit.Elts {
			items = append(items, literal{e})
		}
	}
	return items
}

func (l literal) field(name string) literal {
	for _, item := range l.items() {
		if pair, ok := item.Expr.(*ast.KeyValueExpr); ok && typeName(pair.Key) == name {
			return literal{pair.Value}
		}
	}
	return literal{}
}

func (l literal) isSet() bool {
	word := typeName(l.Expr)
	return l.Expr != nil && word != "nil" && word != "false"
}

func (l literal) written() string {
	if lit, ok := l.Expr.(*ast.BasicLit); ok {
		return lit.Value
	}
	return ""
}

func (l literal) text() string {
	text, _ := strconv.Unquote(l.written())
	return text
}

func (l literal) texts() []string {
	var texts []string
	for _, item := range l.items() {
		texts = append(texts, item.text())
	}
	return texts
}

func (l literal) number() int {
	n, _ := strconv.Atoi(l.written())
	return n
}

// file is the name in a call of ccd.SQL.
func (l literal) file() string {
	if call, ok := l.Expr.(*ast.CallExpr); ok && len(call.Args) == 2 {
		return literal{call.Args[1]}.text()
	}
	return ""
}
