#include "core/losses/entry.hpp"

#include "core/base/keys.hpp"
#include "core/losses/operators.hpp"

namespace bumpfit {
namespace {

std::vector<std::pair<std::string_view, const LossType*>> named_loss_types() {
  std::vector<std::pair<std::string_view, const LossType*>> types;
  for_each_loss(
      [&]<class Kind>(const Kind*) { types.emplace_back(Kind::kType.name, &Kind::kType); });
  return types;
}

}  // namespace

void loss_keys(Keys& keys, LossSpec& loss) {
  keys.constant("type", loss.type->name);
  // Only reading changes the settings, and read_loss() has just made those.
  const_cast<LossSettings&>(*loss.settings).declare(keys, loss);
  keys("weight", loss.weight, as::kNotNegative, "This entry's factor in the objective.");
}

LossSpec read_loss(const Node& entry) {
  const LossType* type = entry.required("type", "\"height\"").choice(named_loss_types());
  LossSpec loss{type, type->settings(nullptr)};
  Keys::read(entry, loss, loss_keys);
  return loss;
}

Json loss_schema() {
  Json forms;
  for (const auto& [name, type] : named_loss_types()) {
    forms.push_back(Keys::schema(LossSpec{type, type->settings(nullptr)}, loss_keys));
    forms.back()["description"] = type->about;
  }
  return {{"anyOf", forms}};
}

}  // namespace bumpfit
