// Package vulkan runs SPIR-V on the machine's Vulkan driver, and has it compile captured
// pipelines, without cgo.
//
// The loader is opened on first use, so a program that never asks for a [Device] pays nothing.
// Its environment chooses the driver: VK_DRIVER_FILES names one, and of several devices the
// first that has Vulkan 1.3 is taken, a software one last. A driver is foreign code that may crash
// or hang, so use it from a worker process.
package vulkan

import (
	"bytes"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"unsafe"

	"github.com/shaderdb/shaderdb/corpus/foz"
	"github.com/shaderdb/shaderdb/harness/driver/internal/native"
)

// A handle names a Vulkan object.
type handle = uintptr

// A Device is a GPU with every feature that it has switched on. It serves one goroutine at a time.
type Device struct {
	// Name says which device this is, and which version of which driver.
	Name string
	// Hardware and Driver are the two parts of that.
	Hardware, Driver string
	Software         bool

	scope
	physical, queue handle
	family          uint32
	features        features
	memory          memoryProperties
}

// Open loads the driver and opens a device, to run shaders.
func Open() (*Device, error) { return open(nil) }

// OpenFor opens a device as an application did, to compile its pipelines.
func OpenFor(application foz.Application) (*Device, error) { return open(&application) }

func open(application *foz.Application) (*Device, error) {
	name := "libvulkan.so.1"
	if runtime.GOOS == "darwin" {
		name = "libvulkan.1.dylib"
	}
	exported, err := native.Open(name)
	if err != nil {
		return nil, fmt.Errorf("no Vulkan loader: %w", err)
	}
	d := new(Device)
	d.lookUp = func(command string) uintptr {
		address := exported(command)
		if address == 0 { // it is an extension's
			address = d.address(exported("vkGetDeviceProcAddr"), d.device, uintptr(unsafe.Pointer(cString(command))))
		}
		if address == 0 {
			panic("vulkan: the driver lacks " + command)
		}
		return address
	}
	if err := d.open(application); err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

//go:uintptrescapes
func (d *Device) address(getter uintptr, args ...uintptr) uintptr { return native.Call(getter, args) }

// Close releases the device.
func (d *Device) Close() { d.release() }

func (d *Device) open(application *foz.Application) error {
	var instance handle
	info := &applicationInfo{apiVersion: version13}
	if a := application; a != nil {
		info.name, info.version, info.engine, info.engineVersion = cString(a.Name), a.Version, cString(a.Engine), a.EngineVersion
	}
	d.check("vkCreateInstance", uintptr(unsafe.Pointer(&instanceInfo{
		sType: typeInstance, application: info,
	})), 0, uintptr(unsafe.Pointer(&instance)))
	if d.err != nil {
		return fmt.Errorf("no Vulkan driver: %w", d.err)
	}
	d.later(func() { d.call("vkDestroyInstance", instance, 0) })
	if !d.choose(instance, false) && !d.choose(instance, true) {
		return errors.New("no device has Vulkan 1.3 and a compute queue")
	}
	d.call("vkGetPhysicalDeviceMemoryProperties", d.physical, uintptr(unsafe.Pointer(&d.memory)))
	extensions := d.queryFeatures(application)
	d.check("vkCreateDevice", d.physical, uintptr(unsafe.Pointer(&deviceInfo{
		sType: typeDevice, next: &d.features.sets[core],
		queueCount: 1, queues: &queueInfo{sType: typeQueue, family: d.family, count: 1, priorities: new(float32(1))},
		extensionCount: count(extensions), extensions: first(extensions),
	})), 0, uintptr(unsafe.Pointer(&d.device)))
	if d.err != nil {
		return d.err
	}
	d.later(func() { d.call("vkDestroyDevice", d.device, 0) })
	d.call("vkGetDeviceQueue", d.device, uintptr(d.family), 0, uintptr(unsafe.Pointer(&d.queue)))
	return nil
}

// choose finds a physical device and a family of its queues.
func (d *Device) choose(instance handle, software bool) bool {
	for _, d.physical = range list[handle](&d.scope, "vkEnumeratePhysicalDevices", instance) {
		driver := &driverProperties{sType: typeDriverProperties}
		general := d.properties(unsafe.Pointer(driver))
		for i, family := range list[queueFamily](&d.scope, "vkGetPhysicalDeviceQueueFamilyProperties", d.physical) {
			if general.apiVersion >= version13 && family.flags&queueCompute != 0 && (general.kind == deviceCPU) == software {
				d.Hardware, d.Driver = text(general.name[:]), text(driver.name[:])+" "+text(driver.info[:])
				d.Name, d.Software, d.family = d.Hardware+", "+d.Driver, software, uint32(i)
				return true
			}
		}
	}
	return false
}

// properties returns the general properties of the device, and fills in a chain of others.
func (d *Device) properties(chain unsafe.Pointer) *properties {
	p := &properties{sType: typeProperties, next: chain}
	d.call("vkGetPhysicalDeviceProperties2", d.physical, uintptr(unsafe.Pointer(p)))
	return p
}

// A scope makes calls until one fails, and destroys what it made when it is released.
type scope struct {
	lookUp   func(command string) uintptr
	device   handle
	err      error
	cleanUps []func()
}

// call calls a command whatever has gone before.
//
//go:uintptrescapes
func (s *scope) call(command string, args ...uintptr) int32 {
	return int32(native.Call(s.lookUp(command), args))
}

// do calls a command that has no result.
//
//go:uintptrescapes
func (s *scope) do(command string, args ...uintptr) {
	if s.err == nil {
		s.call(command, args...)
	}
}

// check calls a command that returns a VkResult.
//
//go:uintptrescapes
func (s *scope) check(command string, args ...uintptr) {
	if s.err != nil {
		return
	}
	if result := s.call(command, args...); result != 0 {
		s.err = fmt.Errorf("%s returned the VkResult %d", command, result)
	}
}

func (s *scope) later(cleanUp func()) { s.cleanUps = append(s.cleanUps, cleanUp) }

func (s *scope) release() {
	for _, cleanUp := range slices.Backward(s.cleanUps) {
		cleanUp()
	}
	s.cleanUps = nil
}

// create makes an object of a kind, such as "Buffer", that lasts as long as the scope.
func create[Info any](s *scope, kind string, info *Info) (h handle) {
	s.check("vkCreate"+kind, s.device, uintptr(unsafe.Pointer(info)), 0, uintptr(unsafe.Pointer(&h)))
	s.own("vkDestroy"+kind, h)
	return h
}

func (s *scope) own(destroy string, h handle) {
	if s.err == nil {
		s.later(func() { s.call(destroy, s.device, h, 0) })
	}
}

// list calls a command that gives a count, and then calls it again for the items.
func list[T any](s *scope, command string, args ...uintptr) []T {
	var n uint32
	var items []T
	for range 2 {
		items = make([]T, n)
		if len(args) == 1 {
			s.call(command, args[0], uintptr(unsafe.Pointer(&n)), uintptr(unsafe.Pointer(first(items))))
		} else {
			s.call(command, args[0], args[1], uintptr(unsafe.Pointer(&n)), uintptr(unsafe.Pointer(first(items))))
		}
	}
	return items[:min(int(n), len(items))]
}

func count[T any](items []T) uint32 { return uint32(len(items)) }

// first returns what C takes for an array.
func first[T any](items []T) *T {
	if len(items) == 0 {
		return nil
	}
	return &items[0]
}

var cString = native.CString

func text(field []byte) string {
	s, _, _ := bytes.Cut(field, []byte{0})
	return string(s)
}
