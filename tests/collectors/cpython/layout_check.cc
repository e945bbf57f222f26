// A test compiles this with the headers of each Python.
#define Py_BUILD_CORE 1
#include <Python.h>
#include <frameobject.h>
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe_structs.h>
#elif PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif

#include "collectors/cpython/layout.h"

namespace accelkit::cpython {

constexpr Layout ours = layouts[PY_MINOR_VERSION - 10];
static_assert(ours.minor_version == PY_MINOR_VERSION);

#if PY_MINOR_VERSION == 10
static_assert(ours.thread.frame == offsetof(PyThreadState, frame));
static_assert(ours.frame.previous == offsetof(PyFrameObject, f_back));
static_assert(ours.frame.code == offsetof(PyFrameObject, f_code));
static_assert(ours.frame.instruction == offsetof(PyFrameObject, f_lasti));
static_assert(ours.frame.locals == offsetof(PyFrameObject, f_localsplus));
static_assert(frame_generator == offsetof(PyFrameObject, f_gen));
static_assert(frame_state == offsetof(PyFrameObject, f_state));
static_assert(state_executing == FRAME_EXECUTING);
#else
static_assert(ours.frame.previous == offsetof(_PyInterpreterFrame, previous));
static_assert(ours.frame.owner == offsetof(_PyInterpreterFrame, owner));
static_assert(ours.frame.locals == offsetof(_PyInterpreterFrame, localsplus));
static_assert(ours.code.instructions == offsetof(PyCodeObject, co_code_adaptive));
static_assert(ours.code.first_traceable == offsetof(PyCodeObject, _co_firsttraceable));
static_assert(owned_by_generator == FRAME_OWNED_BY_GENERATOR);
static_assert(first_owner_without_code == FRAME_OWNED_BY_FRAME_OBJECT + 1);
#endif

#if PY_MINOR_VERSION >= 13
static_assert(ours.thread.frame == offsetof(PyThreadState, current_frame));
static_assert(ours.frame.code == offsetof(_PyInterpreterFrame, f_executable));
static_assert(ours.frame.instruction == offsetof(_PyInterpreterFrame, instr_ptr));
#elif PY_MINOR_VERSION >= 11
static_assert(ours.thread.frame == offsetof(PyThreadState, cframe));
static_assert(ours.thread.frame_in_cframe == offsetof(_PyCFrame, current_frame));
static_assert(ours.frame.code == offsetof(_PyInterpreterFrame, f_code));
static_assert(ours.frame.instruction == offsetof(_PyInterpreterFrame, prev_instr));
#endif

static_assert(ours.thread.thread_id == offsetof(PyThreadState, thread_id));
static_assert(ours.code.file == offsetof(PyCodeObject, co_filename));
static_assert(ours.code.name == offsetof(PyCodeObject, co_name));
static_assert(ours.code.line_table == offsetof(PyCodeObject, co_linetable));
static_assert(ours.code.first_line == offsetof(PyCodeObject, co_firstlineno));
static_assert(ours.code.argument_count == offsetof(PyCodeObject, co_argcount));
static_assert(ours.string.ascii_characters == sizeof(PyASCIIObject));
static_assert(ours.string.other_characters == sizeof(PyCompactUnicodeObject));
static_assert(object_type == offsetof(PyObject, ob_type));
static_assert(object_size == offsetof(PyVarObject, ob_size));
static_assert(bytes_contents == offsetof(PyBytesObject, ob_sval));
static_assert(string_state == offsetof(PyASCIIObject, state));
static_assert(type_name == offsetof(PyTypeObject, tp_name));
static_assert(type_deallocator == offsetof(PyTypeObject, tp_dealloc));
static_assert(function_method == offsetof(PyCFunctionObject, m_ml));
static_assert(next_thread == offsetof(PyThreadState, next));

}  // namespace accelkit::cpython
