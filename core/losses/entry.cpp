#include "core/losses/entry.hpp"

#include "core/losses/operators.hpp"

namespace bumpfit {

LossSpec read_loss(const Node& entry) {
  std::vector<std::pair<std::string_view, const LossType*>> types;
  for_each_loss(
      [&]<class Kind>(const Kind*) { types.emplace_back(Kind::kType.name, &Kind::kType); });
  const LossType* type = entry.required("type", "\"height\"").choice(types);
  LossSpec spec{type, type->read(entry)};
  entry.read("target", spec.target.name, &Node::input);
  entry.read("mask", spec.mask.name, &Node::input);
  entry.read("weight", spec.weight, &Node::not_negative);
  return spec;
}

}  // namespace bumpfit
