#include "core/config/json_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/config/strict_json.hpp"
#include "core/support/errors.hpp"
#include "core/support/input_file.hpp"
#include "core/support/text.hpp"

namespace bumpfit {
namespace {

constexpr std::size_t kDeepest = 32;

/// Finds what the library's parser lets through or reports without a place.
class Checker final : public nlohmann::json_sax<nlohmann::json> {
 public:
  std::string problem;
  std::optional<std::size_t> position;  ///< bytes read, for a syntax error

  bool null() override { return element(); }
  bool boolean(bool) override { return element(); }
  bool number_integer(number_integer_t) override { return element(); }
  bool number_unsigned(number_unsigned_t) override { return element(); }
  bool number_float(number_float_t, const string_t&) override { return element(); }
  bool string(string_t&) override { return element(); }
  bool binary(binary_t&) override { return element(); }
  bool start_object(std::size_t) override { return enter(); }
  bool start_array(std::size_t) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool key(string_t& name) override {
    levels_.back().key = name;
    if (levels_.back().keys.insert(name).second) return true;
    std::string path;
    for (const Level& level : levels_) {
      path += (path.empty() ? "" : ".") +
              (level.keys.empty() ? std::to_string(level.index) : level.key);
    }
    problem = fmt::format("{} is given twice; remove one", in_quotes(path));
    return false;
  }

  bool parse_error(std::size_t at, const std::string&,
                   const nlohmann::json::exception& error) override {
    const std::string_view message = error.what();
    const std::size_t dash = message.find(" - ");
    problem = message.substr(dash != std::string_view::npos ? dash + 3 : message.find("] ") + 2);
    problem = problem.substr(0, problem.find("; last read"));
    position = at;
    return false;
  }

 private:
  struct Level {
    std::set<std::string> keys;
    std::string key;
    std::size_t index = 0;
  };

  bool element() {
    if (!levels_.empty()) ++levels_.back().index;
    return true;
  }
  bool enter() {
    levels_.emplace_back();
    if (levels_.size() > kDeepest) problem = fmt::format("is nested more than {} deep", kDeepest);
    return problem.empty();
  }
  bool leave() {
    levels_.pop_back();
    return element();
  }

  std::vector<Level> levels_;
};

std::string_view cure_for(std::string_view problem) {
  const auto has = [&](std::string_view part) { return problem.find(part) != std::string::npos; };
  if (has("backslash") || has("'\\u'")) return "write / in paths, not \\";
  if (has("end of input")) return "a bracket or a quote is left open";
  if (has("expected '}'") || has("expected ']'")) return "a comma or a bracket may be missing";
  return "names go in straight double quotes, and numbers look like -0.5 or 1e-3";
}

nlohmann::json& child_of(nlohmann::json& parent, const std::string& name, const std::string& key) {
  if (parent.is_null())
    parent = parse_integer(name) ? nlohmann::json::array() : nlohmann::json::object();
  if (parent.is_object()) return parent[name];
  const long long index = parse_integer(name).value_or(-1);
  if (parent.is_array() && index >= 0 && static_cast<std::size_t>(index) <= parent.size()) {
    return parent[index];
  }
  throw InputError(fmt::format("--set {}: there is no {} in {}", key, in_quotes(name),
                               parent.is_array()
                                   ? fmt::format("a list of {}, counted from 0", parent.size())
                                   : "a plain value; set the whole value instead"));
}

}  // namespace

JsonSource::JsonSource(const std::filesystem::path& file) : file_(file) {
  const std::string text = strict_json(read_text(file, kMostConfigBytes));
  if (text.find_first_not_of(" \t\n") == std::string::npos) {
    throw InputError(file, "is empty; `bumpfit init height` prints a config to start from");
  }
  Checker checker;
  if (!nlohmann::json::sax_parse(text, &checker, nlohmann::json::input_format_t::json, true,
                                 true)) {
    if (!checker.position) throw InputError(file, checker.problem);
    const std::size_t end = std::clamp<std::size_t>(*checker.position, 1, text.size()) - 1;
    throw InputError(
        file, 1 + std::ranges::count(std::string_view(text).substr(0, end), '\n'),
        fmt::format("broken JSON ({}); {}", checker.problem, cure_for(checker.problem)));
  }
  root_ = nlohmann::json::parse(text, nullptr, true, true);
  if (!root_.is_object()) {
    throw InputError(file, R"(must be an object such as {"bumps": [...], "losses": [...]})");
  }
}

void JsonSource::set(const std::string& key, const nlohmann::json& value) {
  nlohmann::json* parent = nullptr;
  nlohmann::json* node = &root_;
  std::string name;
  for (std::size_t start = 0; start <= key.size(); start += name.size() + 1) {
    name = key.substr(start, key.find('.', start) - start);
    parent = node;
    if (value.is_null() && (parent->is_null() || (parent->is_object() && !parent->contains(name))))
      return;
    node = &child_of(*parent, name, key);
  }
  *node = value;
  if (value.is_null()) {
    parent->is_object() ? void(parent->erase(name)) : parent->erase(std::stoul(name));
  } else {
    overridden_.push_back(key);
  }
}

void JsonSource::assign(const std::string& assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == 0 || equals == std::string::npos) {
    throw InputError(fmt::format("--set {}: write dotted.key=JSON, such as optimizer.steps=500",
                                 in_quotes(assignment)));
  }
  const std::string key = assignment.substr(0, equals);
  const std::string text = assignment.substr(equals + 1);
  if (static_cast<std::size_t>(std::ranges::count(key, '.')) > kDeepest) {
    throw InputError(fmt::format("--set {}: is nested too deep", in_quotes(key)));
  }
  Checker checker;
  if (nlohmann::json::sax_parse(text, &checker)) return set(key, nlohmann::json::parse(text));
  if (text.find_first_of("[{\"") != std::string::npos) {
    throw InputError(
        fmt::format("--set {}: broken JSON ({}); put the whole argument in single quotes", key,
                    checker.problem));
  }
  set(key, text);
}

bool JsonSource::is_overridden(const std::string& key) const {
  return std::ranges::any_of(overridden_, [&](const std::string& changed) {
    return key == changed || key.starts_with(changed + ".");
  });
}

}  // namespace bumpfit
