// Holds the JSON Schema, the man page and the completion to the program.
#include <doctest/doctest.h>

#include <cmath>
#include <regex>
#include <set>

#include "core/io/config/read_config.hpp"
#include "tests/support/sandbox.hpp"

namespace bumpfit::test {
namespace {

using Json = nlohmann::json;
using Words = std::set<std::string>;

Words words_in(const std::string& text, const std::string& pattern) {
  const std::regex word(pattern);
  return {std::sregex_token_iterator(text.begin(), text.end(), word, 1), {}};
}

/// Walks the schema with its own examples, and tries each rule on the parser.
class SchemaWalk {
 public:
  /// Makes a whole config around a value.
  using Place = std::function<Json(const Json&)>;

  SchemaWalk() { box_.write("centers.csv", "1,2\n3,4\n"); }

  void walk(const Json& schema, const Place& place, bool has_other_forms = false) {
    for (const Json& form : schema.value("anyOf", Json::array())) walk(form, place, true);
    for (const Json& example : schema.value("examples", Json::array())) accepts(place(example));
    if (schema.contains("default")) accepts(place(schema["default"]));
    if (schema.contains("enum")) walk_choices(schema["enum"], place);
    const std::string type = schema.value("type", "");
    if (!type.empty() && !has_other_forms) refuses(place(type == "string" ? Json(1) : Json("1")));
    if (type == "object") walk_object(schema, place);
    if (type == "array") walk_list(schema, place);
    if (type == "number" || type == "integer") walk_number(schema, place);
    if (type == "boolean") accepts(place(true));
  }

  /// The words that the parser offers for one that it does not know.
  Words offered(const Json& config) {
    const std::string error = verdict(config);
    const std::size_t list = error.find("use one of:");
    REQUIRE_MESSAGE(list != std::string::npos, error);
    return words_in(error.substr(list + 11) + ",", R"( ([-$\w.]+|,),)");
  }

  static constexpr const char* kNonsense = "0000000000";

 private:
  std::string verdict(const Json& config) {
    return error_of([&] { read_config(box_.write("c.json", config.dump()), {}); });
  }
  void accepts(const Json& config) { CHECK_MESSAGE(verdict(config) == "no error", config.dump()); }
  void refuses(const Json& config) { CHECK_MESSAGE(verdict(config) != "no error", config.dump()); }

  void walk_choices(const Json& choices, const Place& place) {
    Words known = offered(place(kNonsense));
    known.erase("table");  // the parser knows this profile's name only to say how to write one
    CHECK(Json(known) == Json(choices.get<Words>()));
  }

  void walk_object(const Json& schema, const Place& place) {
    const Json& examples = schema["examples"];
    Words keys;
    for (const auto& property : schema["properties"].items()) {
      const std::string key = *keys.insert(property.key()).first;
      const auto holder =
          std::ranges::find_if(examples, [&](const Json& e) { return e.contains(key); });
      const Json base = holder != examples.end() ? *holder : examples[0];
      walk(property.value(), [&](const Json& value) {
        Json object = base;
        object[key] = value;
        return place(object);
      });
    }
    for (const std::string key : schema.value("required", Json::array())) {
      Json object = examples[0];
      object.erase(key);
      refuses(place(object));
    }
    Json object = examples[0];
    object[kNonsense] = 1;
    CHECK(Json(offered(place(object))) == Json(keys));
  }

  void walk_list(const Json& schema, const Place& place) {
    const Json& example = schema["examples"][0];
    walk(schema["items"], [&](const Json& value) {
      Json list = example;
      list[0] = value;
      return place(list);
    });
    if (schema.contains("minItems"))
      refuses(place(Json(schema["minItems"].get<std::size_t>() - 1, example[0])));
    if (schema.contains("maxItems"))
      refuses(place(Json(schema["maxItems"].get<std::size_t>() + 1, example[0])));
  }

  void walk_number(const Json& schema, const Place& place) {
    const bool is_whole = schema["type"] == "integer";
    const double step = is_whole ? 1 : 1e-6;
    const auto try_bound = [&](const char* name, double inside, double outside) {
      if (!schema.contains(name)) return false;
      refuses(place(schema[name].get<double>() + outside));
      // A grid's sides are also limited by their product.
      if (schema[name] != kMostVertices) accepts(place(schema[name].get<double>() + inside));
      return true;
    };
    try_bound("maximum", 0, step);
    try_bound("exclusiveMaximum", -step, 0);
    if (!try_bound("minimum", 0, -step) && !try_bound("exclusiveMinimum", step, 0))
      accepts(place(-1));
    if (is_whole) refuses(place(2.5));
  }

  Sandbox box_;
};

}  // namespace

TEST_CASE("the schema has the parser's keys, choices and ranges") {
  const Json schema = Json::parse(Sandbox().read(examples_folder() / "config.schema.json"));
  SchemaWalk walk;
  walk.walk(schema, [](const Json& config) { return config; });
  Words types;
  for (const Json& loss : schema["properties"]["losses"]["items"]["anyOf"])
    types.insert(loss["properties"]["type"]["const"].get<std::string>());
  CHECK(Json(walk.offered({{"losses", {{{"type", SchemaWalk::kNonsense}}}}})) == Json(types));
}

TEST_CASE("init points to the schema") {
  Sandbox box;
  for (const std::string kind : {"height", "caustic", "relief", "lenslets"}) {
    const std::string address =
        Json::parse(box.shell("bumpfit init " + kind).out, nullptr, true, true)["$schema"];
    CHECK(address.starts_with("file:///"));
    CHECK(address.ends_with("/share/bumpfit/config.schema.json"));
  }
}

TEST_CASE(
    "every command has an example, and is in the man page and the completion with its options") {
  Sandbox box;
  const std::filesystem::path packaging = BUMPFIT_PACKAGING;
  std::string manual = box.read(packaging / "bumpfit.1");
  std::erase(manual, '\\');
  const auto completions = [&](const std::string& line) {
    box.write(
        "c.sh",
        ". '" + (packaging / "completion.bash").string() + "'; COMP_WORDS=(bumpfit " + line +
            R"(); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _bumpfit bumpfit; echo "${COMPREPLY[@]}")");
    return words_in(box.shell("bash c.sh").out, R"((\S+))");
  };
  Words options = completions("--");
  const Words commands = {"optimize", "apply", "init", "verify", "gradcheck", "bench", "selfcheck"};
  Words first_words = options;
  for (const std::string& command : commands) {
    first_words.insert(command);
    CHECK_CONTAINS(box.shell("bumpfit " + command + " --help").out, "bumpfit " + command + " ");
    CHECK_CONTAINS(box.shell("bumpfit " + command + " --help").out, "Example:");
    options.merge(completions(command + " --"));
  }
  CHECK(Json(completions("''")) == Json(first_words));
  CHECK(Json(words_in(manual, R"(\.TP\n\.B\w? "?([a-z]+))")) == Json(commands));
  CHECK(Json(words_in(manual, "(--[a-z-]+)")) == Json(options));
  CHECK(completions("optimize --device cu") == Words{"cuda", "cuda-emulated"});
  CHECK(completions("init l") == Words{"lenslets"});
}

}  // namespace bumpfit::test
