// Holds the JSON Schema, the man page and the completion to the program.
#include <doctest/doctest.h>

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

}  // namespace

TEST_CASE("the build leaves a schema, whose example of each loss is read") {
  Sandbox box;
  const Json schema = Json::parse(box.read(examples_folder() / "config.schema.json"));
  const Json& losses = schema.at("properties").at("losses").at("items").at("anyOf");
  REQUIRE(losses.size() > 1);
  for (const Json& loss : losses) {
    const Document config(Json{{"losses", loss.at("examples")}});
    CHECK(parse_config(config).losses.at(0).type->about ==
          loss.at("description").get<std::string>());
  }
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
  std::string manual = box.read(BUMPFIT_MAN_PAGE);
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
  CHECK(Json(words_in(manual, R"(\.SS ([a-z]+))")) == Json(commands));
  CHECK(Json(words_in(manual, "(--[a-z-]+)")) == Json(options));
  CHECK(completions("optimize --device cu") == Words{"cuda", "cuda-emulated"});
  CHECK(completions("init l") == Words{"lenslets"});
}

}  // namespace bumpfit::test
