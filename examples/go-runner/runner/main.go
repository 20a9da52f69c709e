// The runner says what it was built for, and checks one kernel.
package main

import "os"

// The manifest sets both.
var variant, toolkit string

const noDevice = 77

func say(line string) {
	os.Stdout.WriteString(line + "\n")
}

func main() {
	say(variant + ": " + backend())
	x, y := make([]float32, 1000), make([]float32, 1000)
	for i := range x {
		x[i], y[i] = float32(i), 1
	}
	if problem := scaleAdd(2, x, y); problem != "" {
		os.Stderr.WriteString("nothing was checked: " + problem + "\n")
		os.Exit(noDevice)
	}
	for i := range y {
		if y[i] != float32(2*i+1) {
			say("scale_add WRONG")
			os.Exit(1)
		}
	}
	say("scale_add ok")
}
