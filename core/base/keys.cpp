#include "core/base/keys.hpp"

#include <algorithm>

#include "core/base/text.hpp"

namespace bumpfit {

void Keys::read(const Node& node, const Declaration& declare) {
  Keys keys(Pass::kList);
  declare(keys);
  node.allow_keys(keys.names_);
  keys.pass_ = Pass::kRead;
  keys.node_ = &node;
  declare(keys);
}

Json Keys::write(const Declaration& declare, const Rename& rename) {
  Keys keys(Pass::kWrite);
  keys.rename_ = &rename;
  keys.values_ = Json::object();
  declare(keys);
  return std::move(keys.values_);
}

Json Keys::schema(const Declaration& declare) {
  Keys keys(Pass::kDescribe);
  keys.schema_ = Json::parse(
      R"({"type": "object", "additionalProperties": false, "examples": [{}], "properties": {}})");
  declare(keys);
  return std::move(keys.schema_);
}

std::optional<Node> Keys::visit(const char* name, const KeyUse& use, bool is_object) {
  if (pass_ == Pass::kList)
    (!names_.empty() && names_.back() == name ? declared_twice_ : names_).emplace_back(name);
  if (pass_ == Pass::kWrite && use.if_unset) values_[name] = *use.if_unset;
  if (!is_reading()) return std::nullopt;
  if (use.example != nullptr && (use.unless == nullptr || !has(use.unless)))
    return node_->required(name, use.example);
  std::optional<Node> given = node_->find(name);
  if (given && given->is_object() != is_object && std::ranges::count(declared_twice_, name) > 0)
    return std::nullopt;
  return given;
}

bool Keys::wants_value(const KeyUse& use) const {
  if (pass_ == Pass::kDescribe) return use.has_default;
  return pass_ == Pass::kWrite && use.is_written &&
         (use.unless == nullptr || !values_.contains(use.unless));
}

void Keys::put_value(const char* name, Json value) { values_[name] = std::move(value); }

void Keys::describe(const char* name, Json form, const char* about, const KeyUse& use) {
  Json& property = schema_["properties"][name];
  if (property.is_null()) {
    property = std::move(form);
  } else {
    for (const char* note : {"description", "default"}) property.erase(note);
    if (property != form) property = as::either(property, form);
  }
  property["description"] = about;
  if (const Json& value = values_[name];
      value.is_primitive() && !value.is_null() && value.dump() != R"("")")
    property["default"] = value;
  if (use.example == nullptr) return;
  property["examples"][0] = schema_["examples"][0][name] = Json::parse(use.example);
  if (use.unless == nullptr) schema_["required"].push_back(name);
}

void Keys::nest(const char* name, const Declaration& declare, const char* about,
                const KeyUse& use) {
  if (const auto given = visit(name, use, true)) read(*given, declare);
  if (pass_ == Pass::kWrite && use.is_written) put_value(name, write(declare, *rename_));
  if (pass_ == Pass::kDescribe) describe(name, schema(declare), about, use);
}

void Keys::file(const char* name, std::string& path, const char* about, const KeyUse& use) {
  if (const auto given = visit(name, use)) path = given->input();
  if (pass_ == Pass::kWrite && *rename_ && !path.empty()) put_value(name, (*rename_)(path));
  if (pass_ == Pass::kDescribe) describe(name, {{"type", "string"}, {"minLength", 1}}, about, use);
}

void Keys::flags(const char* name, std::initializer_list<std::pair<std::string_view, bool*>> words,
                 const char* about, const KeyUse& use, const char* if_empty) {
  if (const auto given = visit(name, use)) {
    if (if_empty != nullptr && given->items().empty()) given->fail(if_empty);
    for (const auto& [word, flag] : words) *flag = false;
    for (const Node& item : given->items()) *item.choice(words) = true;
  }
  for (const auto& [word, flag] : words) {
    if (*flag && wants_value(use)) values_[name].push_back(word);
  }
  if (pass_ != Pass::kDescribe) return;
  describe(name, as::list(as::Choice<bool*>(words).schema(), if_empty != nullptr ? 1 : 0), about,
           use);
}

void Keys::constant(const char* name, std::string_view value) {
  visit(name, {});
  if (pass_ == Pass::kWrite) put_value(name, value);
  if (pass_ != Pass::kDescribe) return;
  schema_["properties"][name]["const"] = schema_["examples"][0][name] = value;
  schema_["required"].push_back(name);
}

void Keys::omit(const char* name) {
  if (pass_ == Pass::kWrite) values_.erase(name);
}

void Keys::fail(const char* name, const std::string& problem) const {
  if (const auto given = node_->find(name)) given->fail(problem);
  node_->fail(in_quotes(name) + " " + problem);
}

void decimal_key(Keys& keys, std::optional<char>& mark) {
  keys("decimal", mark, as::Choice(kDecimalNames),
       "The decimal mark of a text file that reads both ways.");
}

void units_key(Keys& keys, std::optional<StatedUnits>& units) {
  keys(
      "units", units, as::kUnits,
      R"(The unit of the file's numbers, or a pair for the plane and the heights. "" takes them as they are.)");
}

}  // namespace bumpfit
