#include "core/io/config/json_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <string_view>

#include "core/base/text.hpp"
#include "core/io/files/input_file.hpp"

namespace bumpfit {
namespace {

constexpr std::size_t kNone = std::string_view::npos;

/// Returns the length of the comment that `text` starts with, or 0.
std::size_t comment_length(std::string_view text) {
  if (text.starts_with("//")) return std::min(text.find('\n'), text.size());
  if (!text.starts_with("/*")) return 0;
  const std::size_t end = text.find("*/", 2);
  return end == kNone ? text.size() : end + 2;
}

bool starts_a_needed_escape(std::string_view text) {
  if (text.starts_with("\\u"))
    return text.size() >= 6 &&
           text.substr(2, 4).find_first_not_of("0123456789abcdefABCDEF") == kNone;
  return text.starts_with("\\\\") || text.starts_with("\\\"") || text.starts_with("\\/");
}

/// Copies the string that `text` starts with, and returns its length there.
std::size_t copy_string(std::string_view text, bool is_path, std::string& out) {
  std::size_t i = 1;
  for (out += '"'; i < text.size() && text[i] != '"'; ++i) {
    out += text[i];
    if (text[i] != '\\' || i + 1 == text.size()) continue;
    out += is_path && !starts_a_needed_escape(text.substr(i)) ? '\\' : text[++i];
  }
  if (i < text.size()) out += text[i++];
  return i;
}

/// Drops a comma after the last item, and doubles the backslashes of a Windows path, where "\t"
/// is no tab. Comments and line numbers stay.
std::string strict_json(std::string_view text) {
  std::string out;
  out.reserve(text.size());
  std::string_view last_string;
  char last = 0;
  std::size_t comma = kNone;  // It is the place in `out` of a comma that may be a trailing one.
  while (!text.empty()) {
    const char c = text[0];
    std::size_t length = c == ' ' || c == '\t' || c == '\n' ? 1 : comment_length(text);
    if (length > 0) {
      out += text.substr(0, length);
    } else if (c == '"') {
      const bool is_path =
          last == ':' && (last_string == R"("file")" || last_string == R"("target")" ||
                          last_string == R"("mask")");
      length = copy_string(text, is_path, out);
      last_string = text.substr(0, length);
      last = c;
      comma = kNone;
    } else {
      if ((c == ']' || c == '}') && comma != kNone) out[comma] = ' ';
      comma = c == ',' && last != '[' && last != '{' && last != ',' ? out.size() : kNone;
      out += last = c;
      length = 1;
    }
    text.remove_prefix(length);
  }
  return out;
}

constexpr std::size_t kDeepest = 32;

/// Finds what the library's parser lets through or reports without a place.
class Checker final : public nlohmann::json_sax<nlohmann::json> {
 public:
  std::string problem;
  std::optional<std::size_t> position;  ///< A syntax error came after this many bytes.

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
  throw OverrideError(fmt::format("{}: there is no {} in {}", key, in_quotes(name),
                                  parent.is_array()
                                      ? fmt::format("a list of {}, counted from 0", parent.size())
                                      : "a plain value; set the whole value instead"));
}

}  // namespace

JsonSource::JsonSource(const std::filesystem::path& file) : Document({}, file.string()) {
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
  root = nlohmann::json::parse(text, nullptr, true, true);
  if (!root.is_object()) {
    throw InputError(file, R"(must be an object such as {"bumps": [...], "losses": [...]})");
  }
}

void JsonSource::set(const std::string& key, const nlohmann::json& value) {
  nlohmann::json* parent = nullptr;
  nlohmann::json* node = &root;
  std::string part;
  for (std::size_t start = 0; start <= key.size(); start += part.size() + 1) {
    part = key.substr(start, key.find('.', start) - start);
    parent = node;
    if (value.is_null() && (parent->is_null() || (parent->is_object() && !parent->contains(part))))
      return;
    node = &child_of(*parent, part, key);
  }
  *node = value;
  if (value.is_null()) {
    parent->is_object() ? void(parent->erase(part)) : parent->erase(std::stoul(part));
  } else {
    overridden_.push_back(key);
  }
}

void JsonSource::assign(const std::string& assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == 0 || equals == std::string::npos) {
    throw OverrideError(fmt::format("{}: write dotted.key=JSON, such as optimizer.steps=500",
                                    in_quotes(assignment)));
  }
  const std::string key = assignment.substr(0, equals);
  const std::string text = assignment.substr(equals + 1);
  if (static_cast<std::size_t>(std::ranges::count(key, '.')) > kDeepest) {
    throw OverrideError(fmt::format("{}: is nested too deep", in_quotes(key)));
  }
  Checker checker;
  if (nlohmann::json::sax_parse(text, &checker)) return set(key, nlohmann::json::parse(text));
  if (text.find_first_of("[{\"") != std::string::npos) {
    throw OverrideError(fmt::format("{}: broken JSON ({}); put the whole argument in single quotes",
                                    key, checker.problem));
  }
  set(key, text);
}

std::string JsonSource::locate(const Node& value) const {
  std::string file = Document::locate(value);
  if (std::ranges::any_of(file, [](unsigned char c) { return c < ' '; })) {
    value.fail(in_quotes(file) + " holds a control character; write / in paths, not \\");
  }
  const std::filesystem::path folder = is_overridden(value.key())
                                           ? std::filesystem::path()
                                           : std::filesystem::path(name).parent_path();
  std::error_code error;
  if (!std::filesystem::exists(folder / file, error)) {
    if (file.find(":\\") == 1 || file.find(":/") == 1)
      value.fail(in_quotes(file) +
                 " is on a Windows drive; give the path from the config's folder");
    std::ranges::replace(file, '\\', '/');
  }
  return folder / file;
}

bool JsonSource::is_overridden(const std::string& key) const {
  return std::ranges::any_of(overridden_, [&](const std::string& changed) {
    return key == changed || key.starts_with(changed + ".");
  });
}

}  // namespace bumpfit
