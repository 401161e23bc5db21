package main

import (
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"
)

func main() {
	root := &cobra.Command{Use: "tool", Short: "Does things"}
	var wait time.Duration
	greet := &cobra.Command{Use: "greet NAME", Args: cobra.ExactArgs(1), Run: func(cmd *cobra.Command, args []string) { cmd.Println("hello", args, wait) }}
	greet.Flags().DurationVarP(&wait, "wait", "w", time.Second, "how long")
	root.AddCommand(greet)
	root.SetOut(os.Stdout)
	root.SetErr(os.Stdout)
	for _, args := range [][]string{{"greet", "-w", "2m", "ada"}, {"gret"}, {"greet"}, {"--help"}} {
		root.SetArgs(args)
		fmt.Println(root.Execute())
	}
}
