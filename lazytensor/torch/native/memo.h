// The memo of calls. Python's kernel runs a call twice; the second time it is watched, and from
// then on what it recorded is repeated here. So no op has its meaning in C++.
#pragma once

#include <c10/util/flat_hash_map.h>

#include <memory>

#include "shortcut.h"

namespace lazytensor {

// How to make one of a call's results again.
struct Result {
  enum Kind { kConstant, kArgument, kNew, kList } kind = kConstant;
  c10::IValue constant{};
  size_t position = 0;  // Among the call's tensors, or among the new storages.
  std::optional<Geometry> geometry{};
  std::vector<Result> items{};

  // Nothing if it cannot be made again. New storages are added to `made`.
  static std::optional<Result> describing(const c10::IValue& value, const Call& call,
                                          py::list made) {
    if (value.isTensorList()) {
      Result list{kList};
      for (const c10::IValue& item : value.toListRef()) {
        auto described = describing(item, call, made);
        if (!described) return {};
        list.items.push_back(*described);
      }
      return list;
    }
    if (!value.isTensor() || !value.toTensor().defined()) {
      bool is_plain = value.isTensor() || value.isNone() || value.isInt() || value.isBool();
      return is_plain ? std::optional(Result{kConstant, value}) : std::nullopt;
    }
    const at::Tensor& tensor = value.toTensor();
    auto given = std::find(call.tensors.begin(), call.tensors.end(), tensor.unsafeGetTensorImpl());
    if (given != call.tensors.end()) {
      return Result{kArgument, {}, static_cast<size_t>(given - call.tensors.begin())};
    }
    py::object storage = storage_of(tensor);
    if (!storage || tensor.is_conj() || tensor.is_neg()) return {};
    made.append(storage);
    return Result{kNew, {}, made.size() - 1, Geometry(tensor)};
  }

  c10::IValue make(const Call& call, const Objects& made) const {
    if (kind == kConstant) return constant;
    if (kind == kArgument) {
      using Pointer = c10::intrusive_ptr<c10::TensorImpl, c10::UndefinedTensorImpl>;
      return at::Tensor(Pointer::reclaim_copy(call.tensors[position]));
    }
    if (kind == kList) {
      c10::List<at::Tensor> list;
      for (const Result& item : items) list.push_back(item.make(call, made).toTensor());
      return list;
    }
    return holding(made[position], *geometry);
  }
};

using Results = c10::SmallVector<c10::IValue, 4>;

struct Entry {
  Words key;
  py::list keyed_by_address;
  Shortcut shortcut;
  std::vector<Result> results;
  // The tensors whose version the kernel itself counts up.
  std::vector<size_t> bumped;
  // For a key without numbers: the step that takes them, and None or what adapts them.
  size_t renumbered = -1;
  py::object adapt = py::none();
};

class Memo {
 public:
  // `watch` takes the storages of a call, and returns a `native.lessons.Watch`.
  Memo(py::object watch, bool is_product) : watch_(std::move(watch)), is_product_(is_product) {}

  Call begin() const { return Call(this, is_product_); }

  // `run` calls Python's kernel, and returns its results.
  template <class Run>
  Results results(Call& call, const Run& run) const {
    call.finish();
    c10::ArrayRef<int64_t> whole = call.words, form = whole.slice(0, call.form_size);
    if (auto entry = find(whole); entry && entry->shortcut.serves(call)) {
      return repeat(*entry, call, {});
    }
    bool has_numbers = !call.numbers.empty();
    if (auto entry = has_numbers ? find(form) : nullptr; entry && entry->shortcut.serves(call)) {
      py::object numbers = call.python_numbers();
      if (!entry->adapt.is_none()) numbers = entry->adapt(numbers);
      if (!numbers.is_none()) return repeat(*entry, call, numbers);
    }
    // A reference from here would keep a node alive at a barrier within the kernel.
    call.nodes.clear();
    ++misses;
    // With numbers that keep changing, the whole key never comes again.
    bool is_known = has_come(whole), is_known_form = has_numbers && has_come(form);
    if (!(is_known || is_known_form) || !package->state.effects.of(call.state).is_none()) {
      return run();
    }
    return learn(call, run, is_known);
  }

  static inline size_t hits = 0, misses = 0;

 private:
  // What has come once has no entry. Keys with one hash displace each other.
  struct Place {
    std::shared_ptr<const Entry> entry;
    bool is_hopeless = false;
  };
  using Table = ska::flat_hash_map<size_t, Place>;
  static constexpr size_t kLimit = 32768;
  static inline Table& table = *new Table;

  static size_t hash(c10::ArrayRef<int64_t> key) {
    return std::hash<std::string_view>()(
        {reinterpret_cast<const char*>(key.data()), key.size() * sizeof(int64_t)});
  }

  // A copy, since freeing or making any object can run Python, and so change the table.
  static std::shared_ptr<const Entry> find(c10::ArrayRef<int64_t> key) {
    auto found = table.find(hash(key));
    bool has_entry = found != table.end() && found->second.entry;
    return has_entry && key.equals(found->second.entry->key) ? found->second.entry : nullptr;
  }

  static bool has_come(c10::ArrayRef<int64_t> key) {
    Table forgotten;
    if (table.size() >= kLimit) table.swap(forgotten);
    auto [place, is_new] = table.emplace(hash(key), Place());
    return !is_new && !place->second.is_hopeless;
  }

  static void keep(c10::ArrayRef<int64_t> key, std::optional<Entry> entry) {
    if (entry) entry->key.assign(key.begin(), key.end());
    Place place{entry ? std::make_shared<const Entry>(std::move(*entry)) : nullptr, !entry};
    std::swap(table[hash(key)], place);
  }

  static Results repeat(const Entry& entry, Call& call, py::handle numbers) {
    ++hits;
    Objects made = entry.shortcut.follow(call, entry.renumbered, numbers);
    for (size_t position : entry.bumped) call.tensors[position]->bump_version();
    Results results;
    for (const Result& each : entry.results) results.push_back(each.make(call, made));
    return results;
  }

  static std::vector<uint32_t> versions(const Call& call) {
    std::vector<uint32_t> found;
    for (c10::TensorImpl* tensor : call.tensors) {
      found.push_back(tensor->is_inference() ? 0 : tensor->version_counter().current_version());
    }
    return found;
  }

  template <class Run>
  Results learn(const Call& call, const Run& run, bool is_known) const {
    py::list storages, keyed, made;
    for (const py::object& storage : call.storages) {
      storages.append(storage);
      keyed.append(package->node.result_type.of(package->storage.node.of(storage)));
      keyed.append(package->storage.layout.of(storage));
    }
    std::vector<uint32_t> before = versions(call);
    py::object watch = watch_(storages);
    Results results = run();
    std::vector<Result> described;
    for (const c10::IValue& each : results) {
      if (auto result = Result::describing(each, call, made)) described.push_back(*result);
    }
    // A Shortcut; False if there can be none; None if this call does not tell.
    py::object learnt = py::bool_(false);
    if (described.size() == results.size()) learnt = watch.attr("shortcut")(made);
    if (learnt.is_none()) return results;
    std::optional<Entry> entry;
    if (py::bool_(learnt)) entry = Entry{{}, keyed, Shortcut(learnt), described, {}};
    std::vector<uint32_t> after = versions(call);
    for (size_t i = 0; entry && i < after.size(); ++i) {
      if (after[i] != before[i]) entry->bumped.push_back(i);
    }
    c10::ArrayRef<int64_t> whole = call.words;
    if (is_known) {
      keep(whole, std::move(entry));
      return results;
    }
    py::object opening = entry ? watch.attr("opening")(learnt, call.python_numbers()) : py::none();
    if (opening.is_none()) {
      entry.reset();
    } else {
      std::tie(entry->renumbered, entry->adapt) = opening.cast<std::pair<size_t, py::object>>();
    }
    keep(whole.slice(0, call.form_size), std::move(entry));
    return results;
  }

  py::object watch_;
  bool is_product_;
};

}  // namespace lazytensor
