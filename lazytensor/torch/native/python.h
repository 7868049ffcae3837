// The package's Python objects, as C++ reads and makes them. All of it needs the GIL.
#pragma once

#include <Python.h>
#include <structmember.h>
#include <torch/csrc/utils/pybind.h>

namespace lazytensor {

namespace py = pybind11;

// Takes over a new reference from the C API, or throws the exception that is set.
inline py::object own(PyObject* result) {
  if (!result) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(result);
}

inline void check(int status) {
  if (status < 0) throw py::error_already_set();
}

// pybind11's guard does the same, after a search of its own tables.
class HoldingGil {
 public:
  HoldingGil() = default;
  HoldingGil(const HoldingGil&) = delete;
  ~HoldingGil() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_ = PyGILState_Ensure();
};

// An attribute of any object. Its name is interned once.
class Attribute {
 public:
  explicit Attribute(const char* name) : name_(own(PyUnicode_InternFromString(name))) {}
  py::object of(py::handle owner) const { return own(PyObject_GetAttr(owner.ptr(), name_.ptr())); }
  void set(py::handle owner, py::handle value) const {
    check(PyObject_SetAttr(owner.ptr(), name_.ptr(), value.ptr()));
  }
  // A null object if it is absent.
  py::object find(py::handle owner) const {
    PyObject* found = PyObject_GetAttr(owner.ptr(), name_.ptr());
    if (!found && PyErr_ExceptionMatches(PyExc_AttributeError)) {
      PyErr_Clear();
      return {};
    }
    return own(found);
  }

 private:
  py::object name_;
};

// An attribute in the `__slots__` of a class, reached by its offset in an instance of that class.
class Field {
 public:
  Field(py::handle type, const char* name) {
    py::object descriptor = type.attr(name);
    if (!Py_IS_TYPE(descriptor.ptr(), &PyMemberDescr_Type)) throw py::type_error(name);
    offset_ = reinterpret_cast<PyMemberDescrObject*>(descriptor.ptr())->d_member->offset;
  }
  py::handle of(py::handle owner) const { return place(owner); }
  void set(py::handle owner, py::handle value) const {
    Py_XSETREF(place(owner), value.inc_ref().ptr());
  }

 private:
  PyObject*& place(py::handle owner) const {
    return *reinterpret_cast<PyObject**>(reinterpret_cast<char*>(owner.ptr()) + offset_);
  }
  Py_ssize_t offset_;
};

inline py::object imported(const char* module, const char* name) {
  return py::module_::import(module).attr(name);
}

// An instance without attributes, as `object.__new__` makes it.
inline py::object blank(py::handle type) {
  static PyObject* const no_arguments = PyTuple_New(0);
  auto* as_type = reinterpret_cast<PyTypeObject*>(type.ptr());
  return own(PyBaseObject_Type.tp_new(as_type, no_arguments, nullptr));
}

inline bool is_a(py::handle value, py::handle type) {
  return reinterpret_cast<PyObject*>(Py_TYPE(value.ptr())) == type.ptr();
}

// The items of a list or a tuple, for as long as no Python runs.
inline c10::ArrayRef<PyObject*> items(py::handle sequence) {
  PyObject* given = sequence.ptr();
  return {PySequence_Fast_ITEMS(given), static_cast<size_t>(PySequence_Fast_GET_SIZE(given))};
}

struct Package {
  struct {
    py::object type = imported("lazytensor.ir.node", "Node");
    Field instruction{type, "instruction"}, result_type{type, "type"}, operands{type, "operands"},
        numbers{type, "numbers"}, origin{type, "origin"}, buffer{type, "buffer"};
  } node;
  struct {
    py::object type = imported("lazytensor.views.storage", "Storage");
    Attribute node{"node"}, layout{"layout"}, sharding{"sharding"}, epoch{"epoch"},
        version{"version"};
  } storage;
  struct {
    py::object type = imported("lazytensor.runtime.step.thread", "ThreadState");
    Field pending{type, "pending"}, transaction{type, "transaction"}, devices{type, "devices"},
        scope{type, "scope"}, origin{type, "origin"}, effects{type, "effects"};
  } state;
  struct {
    py::object object = imported("lazytensor.config", "settings");
    Field revision{py::type::of(object), "revision"},
        max_graph_size{py::type::of(object), "max_graph_size"};
  } settings;
  Attribute nodes{"nodes"}, next_size_check{"next_size_check"};  // Of a Pending.
  Attribute epoch{"epoch"}, writes{"writes"};                    // Of a Transaction.
  Attribute lazy{"lazy"};                                        // Of an UntypedStorage.
  Attribute form{"form"};                                        // Of an Instruction.
  Attribute own_state{"state"};
  py::object local = imported("lazytensor.runtime.step.thread", "local");
  py::object failure = imported("lazytensor.ir.checks", "Failure");
  py::object tally = imported("lazytensor.metrics", "tally");
  py::object is_library = imported("lazytensor.errors", "is_library");

  py::object thread_state() const { return own_state.of(local); }
};

// Never destroyed, like all that the module registers: destructors would run after Python's end.
inline const Package* package = nullptr;

}  // namespace lazytensor
