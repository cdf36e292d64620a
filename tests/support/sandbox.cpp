#include "tests/support/sandbox.hpp"

#include <fmt/format.h>
#include <sys/wait.h>
#include <zip.h>

#include <cstdlib>
#include <fstream>

#include "core/io/config/read_config.hpp"
#include "core/io/files/input_file.hpp"

namespace bumpfit::test {
namespace {

namespace fs = std::filesystem;

fs::path program_folder() { return fs::canonical("/proc/self/exe").parent_path(); }

}  // namespace

Sandbox::Sandbox() {
  std::string name = (fs::temp_directory_path() / "bumpfit-test-XXXXXX").string();
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make a scratch folder");
  root_ = name;
}

Sandbox::~Sandbox() {
  std::error_code ignored;
  fs::remove_all(root_, ignored);
}

fs::path Sandbox::write(const std::string& name, std::string_view bytes) {
  fs::create_directories(path(name).parent_path());
  std::ofstream(root_ / name, std::ios::binary) << bytes;
  return path(name);
}

void Sandbox::write_zip(const std::string& name,
                        const std::vector<std::pair<std::string, std::string>>& members) const {
  zip_t* archive = zip_open(path(name).c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
  for (const auto& [member, bytes] : members)
    zip_file_add(archive, member.c_str(), zip_source_buffer(archive, bytes.data(), bytes.size(), 0),
                 0);
  if (zip_close(archive) != 0) throw std::runtime_error("cannot write " + name);
}

std::string Sandbox::read(const std::string& name) const { return read_bytes(path(name)); }

nlohmann::json Sandbox::read_json(const std::string& name) const {
  return nlohmann::json::parse(read(name));
}

void Sandbox::write_heights(const std::string& name, int columns, int rows,
                            const std::function<double(double, double)>& height) {
  std::string text;
  for (int y = rows - 1; y >= 0; --y) {
    for (int x = 0; x < columns; ++x)
      text += fmt::format("{}{}", height(x, y), x + 1 < columns ? "," : "\n");
  }
  write(name, text);
}

Design Sandbox::load(const std::string& config, Purpose purpose) {
  notes = {};
  Spec spec = read_config(write("c.json", config));
  read_inputs(spec, notes);
  return prepare(std::move(spec), purpose, notes);
}

ProgramRun Sandbox::shell(const std::string& command) {
  write(".script", fmt::format("PATH='{}':$PATH\ncd '{}'\n{}\n", program_folder().string(),
                               root_.string(), command));
  const std::string call =
      fmt::format("bash '{0}/.script' >'{0}/.out' 2>'{0}/.err'", root_.string());
  const int status =
      std::system(call.c_str());  // NOLINT(concurrency-mt-unsafe,*-command-processor)
  return {WEXITSTATUS(status), read(".out"), read(".err")};
}

fs::path examples_folder() { return program_folder().parent_path() / "share/bumpfit"; }

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace bumpfit::test
