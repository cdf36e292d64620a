#include "core/base/node.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/errors.hpp"

namespace bumpfit {

void Node::fail(const std::string& problem) const {
  throw InputError(source_->name,
                   key_.empty() ? problem : source_->describe(key_) + ": " + problem);
}

void Node::fail_kind(std::string_view expected) const {
  const std::string found = is_object()           ? "an object"
                            : is_list()           ? fmt::format("a list of {}", value_->size())
                            : value_->is_string() ? "the text " + in_quotes(text())
                                                  : value_->dump();
  fail(fmt::format("must be {}, but is {}", expected, found));
}

Node Node::child(const nlohmann::json& value, const std::string& name) const {
  return {*source_, value, key_.empty() ? name : key_ + "." + name};
}

void Node::allow_keys(std::span<const std::string_view> keys) const {
  if (!is_object()) fail_kind("an object in { }");
  for (const auto& item : value_->items()) {
    if (std::ranges::find(keys, item.key()) != keys.end()) continue;
    const std::string shown = in_quotes(item.key());
    child(item.value(), shown.substr(1, shown.size() - 2))
        .fail("unknown key; " + suggestion(item.key(), keys));
  }
}

std::optional<Node> Node::find(const std::string& key) const {
  if (!is_object()) fail_kind("an object in { }");
  const auto found = value_->find(key);
  if (found == value_->end()) return std::nullopt;
  return child(*found, key);
}

Node Node::required(const std::string& key, std::string_view example) const {
  std::optional<Node> found = find(key);
  if (!found) fail(fmt::format(R"("{0}" is missing; add it, such as "{0}": {1})", key, example));
  return *found;
}

std::vector<Node> Node::items() const {
  if (!is_list()) fail_kind("a list in [ ]");
  std::vector<Node> nodes;
  nodes.reserve(value_->size());
  for (const auto& item : *value_) nodes.push_back(child(item, std::to_string(nodes.size())));
  return nodes;
}

std::array<Node, 2> Node::pair(std::string_view expected) const {
  if (!is_list() || value_->size() != 2) fail_kind(expected);
  return {child((*value_)[0], "0"), child((*value_)[1], "1")};
}

Point Node::positive_pair() const {
  if (!is_list()) return {positive(), positive()};
  const auto [x, y] = pair("a number or a pair");
  return {x.positive(), y.positive()};
}

bool Node::boolean() const {
  if (!value_->is_boolean()) fail_kind("true or false");
  return value_->get<bool>();
}

double Node::any_number() const {
  if (!value_->is_number()) fail_kind("a number");
  return value_->get<double>();
}

double Node::number() const {
  if (std::abs(any_number()) > kLargestNumber)
    fail_kind(fmt::format("from {:g} to {:g}", -kLargestNumber, kLargestNumber));
  return any_number();
}

double Node::positive() const {
  if (number() <= 0) fail_kind("above 0");
  if (number() < 1 / kLargestNumber) fail_kind(fmt::format("{:g} or more", 1 / kLargestNumber));
  return number();
}

double Node::not_negative() const {
  if (number() < 0) fail_kind("0 or more");
  return number();
}

long long Node::integer(long long low, long long high) const {
  const double value = value_->is_number() ? any_number() : NAN;
  if (value != std::floor(value) || value < static_cast<double>(low) ||
      value > static_cast<double>(high)) {
    fail_kind(fmt::format("a whole number from {} to {}", low, high));
  }
  return static_cast<long long>(value);
}

Point Node::point() const {
  const auto [x, y] = pair("a pair [x, y]");
  return {x.number(), y.number()};
}

std::string Node::text() const {
  if (!value_->is_string()) fail_kind("text in quotes");
  return value_->get<std::string>();
}

std::string Document::locate(const Node& value) const {
  if (value.text().empty()) value.fail("is empty; name a file");
  return value.text();
}

}  // namespace bumpfit
