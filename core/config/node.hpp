// Typed reading of JSON, with errors that name the key.
#pragma once

#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "core/config/json_source.hpp"
#include "core/config/names.hpp"
#include "core/support/text.hpp"

namespace bumpfit {

/// One value of a config. Every reader throws InputError if the value is of another kind.
class Node {
 public:
  explicit Node(const JsonSource& source) : source_(&source), value_(&source.root()) {}

  [[noreturn]] void fail(const std::string& problem) const;
  /// Fails with "must be `expected`, but is ...".
  [[noreturn]] void fail_kind(std::string_view expected) const;

  [[nodiscard]] bool is_object() const { return value_->is_object(); }
  [[nodiscard]] bool is_list() const { return value_->is_array(); }

  /// Requires an object that has no other keys.
  void allow_keys(std::initializer_list<std::string_view> keys) const;
  [[nodiscard]] std::optional<Node> find(const std::string& key) const;
  [[nodiscard]] Node required(const std::string& key, std::string_view example) const;

  /// If the key is there, stores reader(its node).
  template <class Target, class Reader>
  void read(const std::string& key, Target& target, const Reader& reader) const {
    if (const std::optional<Node> child = find(key)) target = std::invoke(reader, *child);
  }
  template <class Target, class Value, std::size_t kCount>
  void read(const std::string& key, Target& target, const Names<Value, kCount>& names) const {
    if (const std::optional<Node> child = find(key)) target = child->choice(names);
  }

  [[nodiscard]] std::vector<Node> items() const;
  [[nodiscard]] std::array<Node, 2> pair(std::string_view expected) const;

  [[nodiscard]] bool boolean() const;
  [[nodiscard]] double number() const;
  [[nodiscard]] double positive() const;
  [[nodiscard]] double not_negative() const;
  [[nodiscard]] long long integer(long long low, long long high) const;
  [[nodiscard]] Point point() const;
  /// One number stands for both.
  [[nodiscard]] Point positive_pair() const;
  [[nodiscard]] std::string text() const;
  /// Relative to the config, or to the working folder if it came from the command line.
  [[nodiscard]] std::filesystem::path path() const;

  template <class Value, std::size_t kCount>
  [[nodiscard]] Value choice(const Names<Value, kCount>& names) const {
    std::vector<std::string_view> words;
    for (const auto& [name, value] : names) {
      if (text() == name) return value;
      words.push_back(name);
    }
    fail(in_quotes(text()) + " is unknown; " + suggestion(text(), words));
  }

 private:
  [[nodiscard]] Node child(const nlohmann::json& value, const std::string& name) const;

  const JsonSource* source_;
  const nlohmann::json* value_;
  std::string key_;
};

}  // namespace bumpfit
