package pins

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// chip is what the kernel says of a GPIO chip now. periph's own account is from when it last looked.
type chip struct {
	// path may be a second name of the chip, as /dev/gpiochip4 is for gpiochip0 on Raspberry Pi OS.
	path, name, label string
	lines             []lineInfo
}

type lineInfo struct {
	name string
	// holder is the program or driver that has the line, if any.
	holder string
}

// readChip takes no line, and changes none.
func readChip(path string) (chip, error) {
	file, err := os.Open(path)
	if err != nil {
		return chip{}, err
	}
	defer file.Close()
	var info unix.GPIOChipInfo
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, file.Fd(), unix.GPIO_GET_CHIPINFO_IOCTL, uintptr(unsafe.Pointer(&info))); errno != 0 {
		return chip{}, errno
	}
	found := chip{path: path, name: unix.ByteSliceToString(info.Name[:]), label: unix.ByteSliceToString(info.Label[:])}
	for offset := range info.Lines {
		line := unix.GPIOV2LineInfo{Offset: offset}
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, file.Fd(), unix.GPIO_V2_GET_LINEINFO_IOCTL, uintptr(unsafe.Pointer(&line))); errno != 0 {
			return chip{}, errno
		}
		found.lines = append(found.lines, lineInfo{name: unix.ByteSliceToString(line.Name[:]), holder: unix.ByteSliceToString(line.Consumer[:])})
	}
	return found, nil
}
