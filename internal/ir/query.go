package ir

// A Query is a question for OpTypeInfo. A type in an answer is a handle. A query
// that does not apply, or whose index is out of range, gives 0 and "".
type Query int

// The queries, each with the int and the string of its answer. All but the first
// two and those about methods look at the underlying type.
const (
	QueryName       Query = iota // the underlying type; the name
	QueryPkg                     // the path of the declaring package, or "main", as the string
	QueryElem                    // the element type
	QueryKey                     // a map's key type
	QueryLen                     // an array's length, or a channel's direction
	QueryNumField                // the number of fields
	QueryField                   // field i's type; its name
	QueryFieldTag                // 1 if field i is embedded; its tag
	QueryFieldPkg                // the path of field i's package, if it is unexported, as the string
	QueryNumParam                // the number of parameters
	QueryParam                   // parameter i's type
	QueryNumResult               // the number of results
	QueryResult                  // result i's type
	QueryVariadic                // 1 for a variadic function
	QueryNumMethod               // the number of methods that the kernel records, or that an interface requires
	QueryMethod                  // method i's signature; its name
	QueryMethodPkg               // the path of method i's package, if it is unexported, as the string
	QueryImplements              // 1 if the type implements the interface whose handle is i
	QueryPointerTo               // the unnamed pointer to the type, if it exists
	QuerySliceOf                 // the unnamed slice of the type, if it exists
	QueryPromoter                // the type whose methods a struct has from OpMakeStruct
)
