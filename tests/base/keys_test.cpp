#include "core/base/keys.hpp"

#include <doctest/doctest.h>

#include "tests/support/sandbox.hpp"

namespace bumpfit::test {
namespace {

struct Torch {
  double power = 0;
  int cells = 2;
  std::optional<Point> place;
  bool blinks = false;
  double period = 1;
};

void blink_keys(Keys& keys, Torch& torch) {
  keys("period", torch.period, as::kPositive, "In seconds.");
  if (keys.is_reading()) torch.blinks = true;
}

void torch_keys(Keys& keys, Torch& torch) {
  keys("power", torch.power, as::kPositive, "In watts.", required("5"));
  keys("cells", torch.cells, as::Whole{1, 4}, "How many.");
  keys("place", torch.place, as::kPoint, "Where.");
  keys("cells", torch.cells, as::Whole{1, 4}, "How many.");
  if (keys.is_reading() && torch.cells == 3 && !torch.place) keys.fail("place", "is needed");
  keys("blink", torch.blinks, as::kBoolean, "", kNotWritten);
  keys.object("blink", torch, blink_keys, "Whether it blinks.", written_if(torch.blinks));
}

std::string rewritten_torch(const char* text) {
  const Document document(nlohmann::json::parse(text));
  Torch torch;
  Keys::read(Node(document), torch, torch_keys);
  return Keys::write(torch, torch_keys).dump();
}

}  // namespace

TEST_CASE("declared keys are read, and written in their order") {
  CHECK(rewritten_torch(R"({"power": 3})") == R"({"power":3.0,"cells":2})");
  CHECK(rewritten_torch(R"({"blink": true, "place": [1, 2], "cells": 4, "power": 3})") ==
        R"({"power":3.0,"cells":4,"place":[1.0,2.0],"blink":{"period":1.0}})");
  CHECK(rewritten_torch(R"({"power": 3, "blink": {"period": 2}})") ==
        R"({"power":3.0,"cells":2,"blink":{"period":2.0}})");
  CHECK_CONTAINS(error_of([] { rewritten_torch(R"({"power": 3, "cells": 3})"); }),
                 R"("place" is needed)");
  CHECK_CONTAINS(error_of([] { rewritten_torch("{}"); }), R"(such as "power": 5)");
  CHECK_CONTAINS(error_of([] { rewritten_torch(R"({"powre": 3})"); }), R"(did you mean "power"?)");
}

TEST_CASE("declared keys give their schema") {
  const auto schema = nlohmann::json::parse(Keys::schema(Torch{}, torch_keys).dump());
  CHECK(schema == nlohmann::json::parse(R"({
    "type": "object", "additionalProperties": false, "required": ["power"], "examples": [{"power": 5}],
    "properties": {
      "power": {"description": "In watts.", "type": "number", "exclusiveMinimum": 0, "examples": [5]},
      "cells": {"description": "How many.", "type": "integer", "minimum": 1, "maximum": 4, "default": 2},
      "place": {"description": "Where.", "type": "array", "items": {"type": "number"},
                "minItems": 2, "maxItems": 2, "examples": [[0, 0]]},
      "blink": {"description": "Whether it blinks.", "anyOf": [{"type": "boolean"}, {
        "type": "object", "additionalProperties": false, "examples": [{}], "properties": {
          "period": {"description": "In seconds.", "type": "number", "exclusiveMinimum": 0, "default": 1}}}]}}})"));
}

}  // namespace bumpfit::test
