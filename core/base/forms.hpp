// The forms that a key's value can take. Each has read(node, value), write(value) and schema().
#pragma once

#include <concepts>

#include "core/base/node.hpp"
#include "core/base/units.hpp"

namespace bumpfit::as {

template <class T>
Json plain(const T& value) {
  return value;
}

template <class T>
struct Form {
  void (*read)(const Node& node, T& value);
  Json (*schema)();
  Json (*write)(const T& value) = plain<T>;
};

/// These compose schemas. A `most` of 0 sets no limit.
Json list(const Json& item, int least = 0, int most = 0, const char* example = nullptr);
Json either(const Json& first, const Json& second);

struct Number {
  double (Node::*reader)() const = &Node::number;
  double above = -kInfinity, below = kInfinity, most = kInfinity;
  const char* problem = "";  ///< A number beyond those three limits is refused with this.

  void read(const Node& node, double& value) const;
  [[nodiscard]] Json schema() const;
  static Json write(double value);
};
inline constexpr Number kNumber, kPositive{&Node::positive}, kNotNegative{&Node::not_negative};

struct Whole {
  long long low, high;

  template <std::integral T>
  void read(const Node& node, T& value) const {
    value = static_cast<T>(node.integer(low, high));
  }
  [[nodiscard]] Json schema() const;
  static Json write(std::integral auto value) { return value; }
};

template <class T>
struct Choice {
  std::span<const std::pair<std::string_view, T>> names;

  explicit Choice(decltype(names) all) : names(all) {}
  template <std::size_t kCount>
  explicit Choice(const Names<T, kCount>& all) : names(all) {}

  void read(const Node& node, T& value) const { value = node.choice(names); }
  [[nodiscard]] Json schema() const {
    Json json;
    for (const auto& name : names) json["enum"].push_back(name.first);
    return json;
  }
  [[nodiscard]] Json write(const T& value) const { return name_in(names, value); }
};

extern const Form<bool> kBoolean;
extern const Form<std::string> kText;
extern const Form<Point> kPoint;
extern const Form<Point> kPositivePair;  ///< One number stands for both.
extern const Form<std::array<double, 3>> kVector;
extern const Form<StatedUnits> kUnits;

}  // namespace bumpfit::as
