// Recording again the nodes of an earlier call, as `Shortcut.follow` does in Python.
#pragma once

#include <frameobject.h>

#include <vector>

#include "call.h"

namespace lazytensor {

// As `errors.user_origin`: the innermost frame outside the libraries.
inline py::object user_origin(py::handle scope) {
  auto frame = py::reinterpret_borrow<py::object>(reinterpret_cast<PyObject*>(PyEval_GetFrame()));
  while (frame) {
    auto* current = reinterpret_cast<PyFrameObject*>(frame.ptr());
    PyCodeObject* code = PyFrame_GetCode(current);
    py::object held = own(reinterpret_cast<PyObject*>(code)), caller;
    if (own(PyObject_GetItem(package->is_library.ptr(), code->co_filename)).ptr() == Py_True) {
      caller =
          py::reinterpret_steal<py::object>(reinterpret_cast<PyObject*>(PyFrame_GetBack(current)));
    }
    if (!caller) {
      py::int_ offset(PyFrame_GetLasti(current));
      return own(PyTuple_Pack(3, held.ptr(), offset.ptr(), scope.ptr()));
    }
    frame = std::move(caller);
  }
  return py::none();
}

// As `Storage.replace`.
inline void replace(py::handle storage, py::handle node, py::handle transaction) {
  const auto& field = package->storage;
  field.version.set(storage, py::int_(PyLong_AsLongLong(field.version.of(storage).ptr()) + 1));
  py::object epoch = package->epoch.of(transaction);
  if (!field.epoch.of(storage).is(epoch)) {
    py::object slot = own(PyWeakref_NewRef(storage.ptr(), nullptr));
    py::object entry = own(PyTuple_Pack(2, slot.ptr(), field.node.of(storage).ptr()));
    check(PyList_Append(package->writes.of(transaction).ptr(), entry.ptr()));
    field.epoch.set(storage, epoch);
  }
  field.node.set(storage, node);
}

// Values are numbered: the nodes in the arguments' storages, then the new nodes.
class Shortcut {
 public:
  explicit Shortcut(py::handle learnt) {
    for (py::handle step : learnt.attr("steps")) {
      py::object instruction = step.attr("instruction");
      steps_.push_back({instruction, instruction.attr("type"), step.attr("numbers"),
                        step.attr("operands").cast<std::vector<size_t>>()});
    }
    if (learnt.attr("has_checks").cast<bool>()) passes_checks_ = learnt.attr("passes_checks");
    counters_ = learnt.attr("counters").cast<decltype(counters_)>();
    twins_ = learnt.attr("twins").cast<decltype(twins_)>();
    writes_ = learnt.attr("writes").cast<decltype(writes_)>();
    made_ = learnt.attr("made").cast<decltype(made_)>();
  }

  // Whether the call may take it. Otherwise Python has something to check, to raise or to run.
  bool serves(const Call& call) const {
    if (!package->state.effects.of(call.state).is_none()) return false;
    py::handle pending = package->state.pending.of(call.state);
    Py_ssize_t size = PyList_GET_SIZE(package->nodes.of(pending).ptr()) + steps_.size();
    py::handle cap = package->settings.max_graph_size.of(package->settings.object);
    if (size > PyLong_AsSsize_t(package->next_size_check.of(pending).ptr()) ||
        size > PyLong_AsDouble(cap.ptr())) {
      return false;
    }
    for (const py::object& node : call.nodes) {
      if (is_a(package->node.buffer.of(node), package->failure)) return false;
    }
    for (auto [first, other] : twins_) {
      if (!call.nodes[first].is(call.nodes[other])) return false;
    }
    if (!writes_.empty() && !are_plain(call.storages)) return false;
    if (!passes_checks_) return true;
    return passes_checks_(std::vector(call.nodes.begin(), call.nodes.end())).cast<bool>();
  }

  // Returns the new storages. Step number `renumbered`, if any, gets `numbers` for its own.
  Objects follow(Call& call, size_t renumbered, py::handle numbers) const {
    const auto& state = package->state;
    Objects& values = call.nodes;
    auto origin = py::reinterpret_borrow<py::object>(state.origin.of(call.state));
    if (origin.is_none() && !steps_.empty()) origin = user_origin(state.scope.of(call.state));
    size_t first = values.size();
    for (const Step& step : steps_) {
      bool is_renumbered = values.size() - first == renumbered;
      values.push_back(
          new_node(step, values, is_renumbered ? numbers : step.numbers.ptr(), origin));
    }
    py::object nodes = package->nodes.of(state.pending.of(call.state));
    for (size_t i = first; i < values.size(); ++i)
      check(PyList_Append(nodes.ptr(), values[i].ptr()));
    for (const py::object& counter : counters_) count(counter);
    py::handle transaction = state.transaction.of(call.state);
    for (auto [position, value] : writes_)
      replace(call.storages[position], values[value], transaction);
    Objects made;
    for (const auto& [value, layout, is_uninitialised] : made_) {
      py::object storage = blank(package->storage.type);
      package->storage.node.set(storage, values[value]);
      package->storage.layout.set(storage, layout);
      if (is_uninitialised) package->storage.epoch.set(storage, package->epoch.of(transaction));
      PyObject_GC_UnTrack(storage.ptr());
      made.push_back(std::move(storage));
    }
    return made;
  }

 private:
  struct Step {
    py::object instruction, type, numbers;
    std::vector<size_t> operands;
  };

  static py::object new_node(const Step& step, const Objects& values, py::handle numbers,
                             py::handle origin) {
    py::object operands = own(PyTuple_New(step.operands.size()));
    for (size_t i = 0; i < step.operands.size(); ++i) {
      PyTuple_SET_ITEM(operands.ptr(), i, values[step.operands[i]].inc_ref().ptr());
    }
    // Nodes form no cycles, and the collector's visits to so many objects would show in a step.
    PyObject_GC_UnTrack(operands.ptr());
    const auto& field = package->node;
    py::object node = blank(field.type);
    field.instruction.set(node, step.instruction);
    field.result_type.set(node, step.type);
    field.operands.set(node, operands);
    field.numbers.set(node, numbers);
    field.origin.set(node, origin);
    field.buffer.set(node, Py_None);
    return node;
  }

  static void count(py::handle counter) {
    PyObject* before = PyDict_GetItem(package->tally.ptr(), counter.ptr());
    py::int_ after(before ? PyLong_AsLongLong(before) + 1 : 1);
    check(PyDict_SetItem(package->tally.ptr(), counter.ptr(), after.ptr()));
  }

  // As `shortcuts._are_plain`.
  bool are_plain(const Objects& storages) const {
    c10::SmallVector<PyObject*, 16> sorted;
    for (const py::object& storage : storages) {
      if (!package->storage.sharding.of(storage).is_none()) return false;
      sorted.push_back(storage.ptr());
    }
    std::sort(sorted.begin(), sorted.end());
    return std::all_of(writes_.begin(), writes_.end(), [&](const auto& write) {
      auto [first, last] =
          std::equal_range(sorted.begin(), sorted.end(), storages[write.first].ptr());
      return last - first == 1;
    });
  }

  std::vector<Step> steps_;
  py::object passes_checks_;
  std::vector<py::object> counters_;
  std::vector<std::pair<size_t, size_t>> twins_, writes_;
  std::vector<std::tuple<size_t, py::object, bool>> made_;
};

}  // namespace lazytensor
