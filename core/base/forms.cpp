#include "core/base/forms.hpp"

#include "core/base/unit_names.hpp"

namespace bumpfit::as {

Json list(const Json& item, int least, int most, const char* example) {
  Json json = {{"type", "array"}, {"items", item}};
  if (least > 0) json["minItems"] = least;
  if (most > 0) json["maxItems"] = most;
  if (example != nullptr) json["examples"].push_back(Json::parse(example));
  return json;
}

Json either(const Json& first, const Json& second) {
  return {{"anyOf", Json::array({first, second})}};
}

void Number::read(const Node& node, double& value) const {
  value = (node.*reader)();
  if (value <= above || value >= below || value > most) node.fail(problem);
}

Json Number::schema() const {
  Json json = {{"type", "number"}};
  if (reader == &Node::not_negative) json["minimum"] = 0;
  if (reader == &Node::positive) json["exclusiveMinimum"] = 0;
  if (is_finite(above)) json["exclusiveMinimum"] = above;
  if (is_finite(below)) json["exclusiveMaximum"] = below;
  if (is_finite(most)) json["maximum"] = most;
  return json;
}

Json Number::write(double value) { return value; }

Json Whole::schema() const { return {{"type", "integer"}, {"minimum", low}, {"maximum", high}}; }

constexpr Form<bool> kBoolean = {[](const Node& node, bool& is_on) { is_on = node.boolean(); },
                                 [] {
                                   return Json{{"type", "boolean"}};
                                 }};

constexpr Form<std::string> kText = {
    [](const Node& node, std::string& text) { text = node.text(); },
    [] {
      return Json{{"type", "string"}};
    }};

constexpr Form<Point> kPoint = {[](const Node& node, Point& point) { point = node.point(); },
                                [] { return list(kNumber.schema(), 2, 2, "[0, 0]"); }};

constexpr Form<Point> kPositivePair = {
    [](const Node& node, Point& pair) { pair = node.positive_pair(); },
    [] { return either(kPositive.schema(), list(kPositive.schema(), 2, 2, "[9, 4]")); }};

constexpr Form<std::array<double, 3>> kVector = {
    [](const Node& node, std::array<double, 3>& vector) {
      if (!node.is_list() || node.items().size() != 3) node.fail_kind("three numbers [x, y, z]");
      const std::vector<Node> items = node.items();
      vector = {items[0].number(), items[1].number(), items[2].number()};
    },
    [] { return list(kNumber.schema(), 3, 3, "[0, 0, 1]"); }};

constexpr Form<StatedUnits> kUnits = {
    [](const Node& node, StatedUnits& units) {
      const auto metres = [](const Node& symbol) {
        const auto unit = length_unit(symbol.text());
        if (!unit) symbol.fail("must be one of " + std::string(kUnitSymbols));
        return unit->metres;
      };
      if (node.is_list()) {
        const auto [plane, height] = node.pair(R"(a unit, or a pair such as ["mm", "um"])");
        units = {metres(plane), metres(height)};
      } else {
        units = node.text().empty() ? StatedUnits{} : StatedUnits{metres(node), metres(node)};
      }
    },
    [] {
      return either(Json::parse(R"({"type": "string", "examples": ["um", ""]})"),
                    list(kText.schema(), 2, 2, R"(["mm", "um"])"));
    },
    [](const StatedUnits& units) -> Json {
      if (!units.plane || !units.height) return "";
      if (units.plane == units.height) return nearest_symbol(*units.plane);
      return Json::array({nearest_symbol(*units.plane), nearest_symbol(*units.height)});
    }};

}  // namespace bumpfit::as
