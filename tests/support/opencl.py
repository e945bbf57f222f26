"""Just enough OpenCL, through ctypes, for the programs that tests write."""

import ctypes
from ctypes import byref, c_int, c_size_t, c_uint64, c_void_p

CL = ctypes.CDLL("libOpenCL.so.1")
READ_WRITE, USE_HOST_PTR, ALLOC_HOST_PTR, COPY_HOST_PTR = 1, 8, 16, 32
MAP_READ, MAP_WRITE, MAP_WRITE_INVALIDATE = 1, 2, 4
NO_EVENTS = (0, None, None)


def call(name, *arguments):
    error = getattr(CL, name)(*arguments)
    assert error == 0, f"{name} failed with error {error}"


def create(name, *arguments):
    function, error = getattr(CL, name), c_int()
    function.restype = c_void_p
    made = function(*arguments, byref(error))
    assert error.value == 0, f"{name} failed with error {error.value}"
    return c_void_p(made)


def sizes(*numbers):
    return (c_size_t * len(numbers))(*numbers)


class Device:
    """A context and a queue on the first device, with the kernels of one source."""

    def __init__(self, source):
        platform, device = c_void_p(), c_void_p()
        call("clGetPlatformIDs", 1, byref(platform), None)
        call("clGetDeviceIDs", platform, c_uint64(0xFFFFFFFF), 1, byref(device), None)
        self.context = create("clCreateContext", None, 1, byref(device), None, None)
        self.queue = create("clCreateCommandQueue", self.context, device, c_uint64(0))
        text = ctypes.c_char_p(source.encode())
        self.program = create("clCreateProgramWithSource", self.context, 1, byref(text), None)
        call("clBuildProgram", self.program, 0, None, b"", None, None)

    def buffer(self, size, flags=READ_WRITE, data=None):
        return create("clCreateBuffer", self.context, c_uint64(flags), c_size_t(size), data)

    def release(self, *buffers):
        for buffer in buffers:
            call("clReleaseMemObject", buffer)

    def launch(self, name, items, *arguments, group=(64,), events=NO_EVENTS):
        kernel = create("clCreateKernel", self.program, name.encode())
        for index, argument in enumerate(arguments):
            value = c_int(argument) if isinstance(argument, int) else argument
            call("clSetKernelArg", kernel, index, c_size_t(ctypes.sizeof(value)), byref(value))
        items = [items] if isinstance(items, int) else items
        shape = (len(items), None, sizes(*items), group and sizes(*group))
        call("clEnqueueNDRangeKernel", self.queue, kernel, *shape, *events)
        call("clReleaseKernel", kernel)

    def write(self, buffer, data, offset=0):
        extent = (c_size_t(offset), c_size_t(len(data)))
        call("clEnqueueWriteBuffer", self.queue, buffer, 1, *extent, data, *NO_EVENTS)

    def write_rows(self, buffer, data, width, pitch):
        origin, region = sizes(0, 0, 0), sizes(width, len(data) // width, 1)
        layout = (origin, origin, region, *map(c_size_t, [pitch, 0, width, 0]))
        call("clEnqueueWriteBufferRect", self.queue, buffer, 1, *layout, data, *NO_EVENTS)

    def read(self, buffer, size, offset=0):
        data, extent = ctypes.create_string_buffer(size), (c_size_t(offset), c_size_t(size))
        call("clEnqueueReadBuffer", self.queue, buffer, 1, *extent, data, *NO_EVENTS)
        return data.raw

    def fill(self, buffer, size):
        extent = map(c_size_t, [4, 0, size])
        call("clEnqueueFillBuffer", self.queue, buffer, bytes(4), *extent, *NO_EVENTS)

    def copy(self, source, target, size):
        extent = map(c_size_t, [0, 0, size])
        call("clEnqueueCopyBuffer", self.queue, source, target, *extent, *NO_EVENTS)

    def map_and_unmap(self, buffer, size, flags):
        extent = (c_uint64(flags), c_size_t(0), c_size_t(size))
        address = create("clEnqueueMapBuffer", self.queue, buffer, 1, *extent, *NO_EVENTS)
        call("clEnqueueUnmapMemObject", self.queue, buffer, address, *NO_EVENTS)

    def finish(self):
        call("clFinish", self.queue)
