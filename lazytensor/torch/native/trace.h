// Confirming that a pending graph is that of an earlier barrier, as `Trace.follow` does in Python.
#pragma once

#include <algorithm>
#include <vector>

#include "python.h"

namespace lazytensor {

// Values are numbered: the nodes, then their inputs. See `traces.Pattern` for the fields.
class Pattern {
 public:
  explicit Pattern(py::handle pattern)
      : instructions_(pattern.attr("instructions").cast<decltype(instructions_)>()),
        wiring_(pattern.attr("wiring").cast<Values>()),
        live_(pattern.attr("live").cast<Values>()),
        used_(pattern.attr("used").cast<Values>()),
        holders_(pattern.attr("holders").cast<decltype(holders_)>()),
        replaced_(pattern.attr("replaced").cast<decltype(replaced_)>()),
        write_count_(pattern.attr("write_count").cast<size_t>()) {}

  // Whether any size differs; the live nodes; the inputs that they use; and their numbers. None if
  // the graph is another.
  py::object match(const py::list& nodes, const py::dict& successors) const {
    if (nodes.size() != instructions_.size() || successors.size() != write_count_) {
      return py::none();
    }
    std::vector<PyObject*> values = items(nodes).vec();
    bool is_resized = false;
    if (!is_wired(values, is_resized) || !is_held_alike(values)) return py::none();
    for (auto [old, successor] : replaced_) {
      PyObject* found =
          PyDict_GetItem(successors.ptr(), own(PyLong_FromVoidPtr(values[old])).ptr());
      if (!found || PyLong_AsVoidPtr(found) != values[successor]) return py::none();
    }
    py::list numbers;
    for (size_t value : live_) {
      py::handle own_numbers = package->node.numbers.of(values[value]);
      for (PyObject* number : items(own_numbers)) check(PyList_Append(numbers.ptr(), number));
    }
    return py::make_tuple(is_resized, picked(values, live_), picked(values, used_), numbers);
  }

 private:
  using Values = std::vector<size_t>;

  // Adds the inputs to `values`. The wiring names them in the order of their numbers.
  bool is_wired(std::vector<PyObject*>& values, bool& is_resized) const {
    const auto& field = package->node;
    size_t edge = 0, count = instructions_.size();
    for (size_t i = 0; i < count; ++i) {
      if (!field.buffer.of(values[i]).is_none()) return false;
      if (py::handle own = field.instruction.of(values[i]); !own.is(instructions_[i])) {
        if (!package->form.of(own).is(package->form.of(instructions_[i]))) return false;
        is_resized = true;
      }
      for (PyObject* operand : items(field.operands.of(values[i]))) {
        size_t value = wiring_.at(edge++);
        if (value == values.size()) {
          py::handle buffer = field.buffer.of(operand);
          if (buffer.is_none() || is_a(buffer, package->failure)) return false;
          values.push_back(operand);
        } else if (values[value] != operand) {
          return false;
        }
      }
    }
    std::vector<PyObject*> inputs(values.begin() + count, values.end());
    std::sort(inputs.begin(), inputs.end());
    return std::adjacent_find(inputs.begin(), inputs.end()) == inputs.end();
  }

  bool is_held_alike(const std::vector<PyObject*>& values) const {
    return std::all_of(holders_.begin(), holders_.end(), [&](const auto& each) {
      bool is_listed = each.first < instructions_.size();
      return Py_REFCNT(values[each.first]) - is_listed == each.second;
    });
  }

  static py::list picked(const std::vector<PyObject*>& values, const Values& wanted) {
    py::list found(wanted.size());
    for (size_t i = 0; i < wanted.size(); ++i) {
      PyList_SET_ITEM(found.ptr(), i, Py_NewRef(values[wanted[i]]));
    }
    return found;
  }

  std::vector<py::object> instructions_;
  Values wiring_, live_, used_;
  std::vector<std::pair<size_t, Py_ssize_t>> holders_;
  std::vector<std::pair<size_t, size_t>> replaced_;
  size_t write_count_;
};

// As `transaction.successors_of`.
inline py::dict successors_of(const py::list& writes) {
  py::dict successors;
  for (size_t i = writes.size(); i--;) {
    py::object entry = writes[i];
    py::handle old = items(entry)[1];
    py::object slot = own(PyObject_CallNoArgs(items(entry)[0]));
    if (slot.is_none()) continue;
    py::object node = package->storage.node.of(slot);
    const Field& type = package->node.result_type;
    if (!node.is(old) && type.of(node).is(type.of(old))) {
      successors[own(PyLong_FromVoidPtr(old.ptr()))] = own(PyLong_FromVoidPtr(node.ptr()));
    }
  }
  return successors;
}

}  // namespace lazytensor
