// Mocks from testify, which call and compare by reflection.
package main

import (
	"fmt"

	"github.com/stretchr/testify/mock"
)

type store struct{ mock.Mock }

func (s *store) Get(key string, options map[string]int) (int, error) {
	args := s.Called(key, options)
	return args.Int(0), args.Error(1)
}

func main() {
	s := new(store)
	s.On("Get", "a", mock.MatchedBy(func(m map[string]int) bool { return m["n"] == 1 })).Return(7, nil)
	s.On("Get", mock.AnythingOfType("string"), mock.Anything).Return(0, fmt.Errorf("missing"))
	fmt.Println(s.Get("a", map[string]int{"n": 1}))
	fmt.Println(s.Get("b", nil))
	fmt.Println(len(s.Calls))
}
