// Typed reading of JSON, with errors that name the key.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/names.hpp"
#include "core/base/point.hpp"
#include "core/base/text.hpp"

namespace bumpfit {

class Node;

/// A config's numbers lie within this, so that a product of seven of them is still finite.
inline constexpr double kLargestNumber = 1e40;

/// A config's JSON in memory. A config that comes from a file overrides the two functions.
struct Document {
  nlohmann::json root;
  std::string name;  ///< Every message starts with it.

  explicit Document(nlohmann::json json = {}, std::string title = "config")
      : root(std::move(json)), name(std::move(title)) {}
  virtual ~Document() = default;

  /// Returns whether the command line gave the value of a dotted key.
  [[nodiscard]] virtual bool is_overridden(const std::string&) const { return false; }
  /// Returns a dotted key as a message shows it.
  [[nodiscard]] std::string describe(const std::string& key) const {
    return is_overridden(key) ? key + " (from the command line)" : key;
  }
  /// Returns the full name of the input that a value refers to.
  [[nodiscard]] virtual std::string locate(const Node& value) const;
};

/// One value of a config. Every reader throws InputError if the value is of another kind.
class Node {
 public:
  explicit Node(const Document& source) : source_(&source), value_(&source.root) {}
  Node(const Document& source, const nlohmann::json& value, std::string key)
      : source_(&source), value_(&value), key_(std::move(key)) {}

  [[noreturn]] void fail(const std::string& problem) const;
  /// Fails with "must be `expected`, but is ...".
  [[noreturn]] void fail_kind(std::string_view expected) const;

  [[nodiscard]] bool is_object() const { return value_->is_object(); }
  [[nodiscard]] bool is_list() const { return value_->is_array(); }

  /// Requires an object that has no other keys.
  void allow_keys(std::span<const std::string_view> keys) const;
  [[nodiscard]] std::optional<Node> find(const std::string& key) const;
  [[nodiscard]] Node required(const std::string& key, std::string_view example) const;

  [[nodiscard]] std::vector<Node> items() const;
  [[nodiscard]] std::array<Node, 2> pair(std::string_view expected) const;

  [[nodiscard]] bool boolean() const;
  /// This is for a marker or a bound, with which nothing is computed.
  [[nodiscard]] double any_number() const;
  [[nodiscard]] double number() const;
  [[nodiscard]] double positive() const;
  [[nodiscard]] double not_negative() const;
  [[nodiscard]] long long integer(long long low, long long high) const;
  [[nodiscard]] Point point() const;
  /// One number stands for both.
  [[nodiscard]] Point positive_pair() const;
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string input() const { return source_->locate(*this); }
  [[nodiscard]] Node root() const { return Node(*source_); }
  [[nodiscard]] const std::string& key() const { return key_; }

  /// `names` is a list of pairs of a word and its value.
  template <class Pairs>
  [[nodiscard]] typename Pairs::value_type::second_type choice(const Pairs& names) const {
    if (const auto value = value_in(names, text())) return *value;
    fail(unknown_word(text(), names));
  }

 private:
  [[nodiscard]] Node child(const nlohmann::json& value, const std::string& name) const;

  const Document* source_;
  const nlohmann::json* value_;
  std::string key_;
};

/// Configs and reports are written with their keys in order.
using Json = nlohmann::ordered_json;

inline void to_json(Json& json, Point p) { json = {p.x, p.y}; }
inline void to_json(Json& json, Range range) { json = {range.low, range.high}; }

template <class Value>
void put(Json& object, const char* key, const std::optional<Value>& value) {
  if (value) object[key] = *value;
}

}  // namespace bumpfit
