// One file that holds every variant of examples/runners. It unpacks the best one, and runs it.
//
//	archway package -C ../../runners --format payload
//	cp -r ../../runners/dist/packages/payloads/linux-amd64 payloads
//	go build
package main

/*
#cgo pkg-config: archway-select archway-unpack
#include <archway_select.h>
#include <archway_unpack.h>
#include <stdlib.h>

extern int64_t readPayload(void *, char *, uint64_t, void *, size_t);
*/
import "C"

import (
	"embed"
	"errors"
	"io"
	"log"
	"os"
	"strings"
	"syscall"
	"unsafe"
)

//go:embed all:payloads
var payloads embed.FS

// The library pulls in pieces only what it needs, so no payload is copied whole.
//
//export readPayload
func readPayload(_ unsafe.Pointer, name *C.char, offset C.uint64_t, buffer unsafe.Pointer, size C.size_t) C.int64_t {
	file, err := payloads.Open("payloads/" + C.GoString(name))
	if err != nil {
		return -C.int64_t(syscall.ENOENT)
	}
	defer file.Close()
	if _, err := file.(io.Seeker).Seek(int64(offset), io.SeekStart); err != nil {
		return -C.int64_t(syscall.EIO)
	}
	count, _ := file.Read(unsafe.Slice((*byte)(buffer), size))
	return C.int64_t(count)
}

// bestFile is the path of that file in the variant that suits this machine.
func bestFile(name string) (string, error) {
	index, err := payloads.ReadFile("payloads/" + C.ARCHWAY_SELECT_INDEX)
	if err != nil {
		return "", err
	}
	file, options := C.CString(name), []*C.char{C.CString("file=" + name), nil}
	defer C.free(unsafe.Pointer(file))
	defer C.free(unsafe.Pointer(options[0]))

	selection := C.archway_select_from_index(unsafe.Pointer(&index[0]), C.size_t(len(index)), &options[0])
	defer C.archway_selection_free(selection)
	message := C.GoString(C.archway_selection_message(selection))
	if C.archway_selection_status(selection) != C.ARCHWAY_SELECT_OK {
		return "", errors.New(message)
	}
	if message != "" { // such as why a GPU goes unused
		log.Print(message)
	}
	// This hides the GPUs that the variant has no code for.
	field := C.CString("visibility")
	defer C.free(unsafe.Pointer(field))
	visibility := C.GoString(C.archway_selection_variant(selection, 0, field))
	if variable, value, found := strings.Cut(visibility, "="); found {
		os.Setenv(variable, value)
	}

	unpacked := C.archway_unpack_from_reader((*C.ArchwayPayloadReader)(C.readPayload), nil, C.archway_selection_name(selection), nil)
	defer C.archway_unpacked_free(unpacked)
	if C.archway_unpacked_status(unpacked) != C.ARCHWAY_UNPACK_OK {
		return "", errors.New(C.GoString(C.archway_unpacked_message(unpacked)))
	}
	return C.GoString(C.archway_unpacked_file(unpacked, C.archway_selection_file(selection, file))), nil
}

func main() {
	log.SetFlags(0)
	runner, err := bestFile("runner")
	if err == nil {
		err = syscall.Exec(runner, os.Args, os.Environ())
	}
	log.Fatal(err)
}
