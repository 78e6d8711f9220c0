#include "core/store/config_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <cerrno>
#include <cmath>
#include <tuple>

#include "core/base/host_list.hpp"
#include "core/base/system/fd.hpp"
#include "core/base/text.hpp"
#include "core/checks/check.hpp"
#include "core/model/profile.hpp"
#include "core/store/toml_tree.hpp"

namespace fabric_check {
namespace {

using namespace std::chrono_literals;

// A setting that is being read. A bad one ends the whole parse, as a syntax error does.
class Setting {
 public:
  Setting(std::string_view key, const TomlValue& node) : key_(key), node_(node) {}

  [[nodiscard]] std::string key() const { return std::string{key_}; }
  [[nodiscard]] bool is(std::string_view key) const { return key_ == key; }
  [[noreturn]] void must_be(const std::string& what) const { fail(fmt::format("'{}' must be {}", key_, what)); }
  [[noreturn]] void unknown(const char* valid) const {
    fail(fmt::format("unknown key '{}'; valid keys: {}", key_, valid));
  }

  template <typename Value>
  [[nodiscard]] bool holds() const {
    return std::holds_alternative<Value>(node_.value);
  }

  template <typename Value>
  [[nodiscard]] Value as(const std::string& what) const {
    if (!holds<Value>()) must_be(what);
    return std::get<Value>(node_.value);
  }

  [[nodiscard]] double number(const std::string& what) const {
    return holds<double>() ? as<double>(what) : static_cast<double>(as<std::int64_t>(what));
  }

  template <Named Enum>
  [[nodiscard]] Enum named() const {
    const std::string what = "one of " + all_names<Enum>();
    const auto value = from_name<Enum>(as<std::string>(what));
    if (!value) must_be(what);
    return *value;
  }

  [[nodiscard]] int count(int least, int most) const {
    const std::string what = fmt::format("a whole number from {} to {}", least, most);
    const auto value = as<std::int64_t>(what);
    if (value < least || value > most) must_be(what);
    return static_cast<int>(value);
  }

  [[nodiscard]] std::chrono::seconds duration(std::chrono::seconds least, std::chrono::seconds most) const {
    const std::string what =
        fmt::format(R"(a time such as "20s" or "1m", from {} to {} seconds)", least.count(), most.count());
    const auto value = parse_duration(as<std::string>(what));
    if (!value || *value < least || *value > most) must_be(what);
    return *value;
  }

  void for_each_key(const auto& visit) const {
    if (node_.kind != TomlValue::Kind::table) must_be("a table");
    for (const TomlValue& item : node_.items) visit(Setting{item.key, item});
  }

  void for_each_item(const std::string& what, const auto& visit) const {
    if (node_.kind != TomlValue::Kind::list) must_be(what);
    for (const TomlValue& item : node_.items) visit(Setting{key_, item});
  }

  [[noreturn]] void fail(const std::string& message) const { throw TomlError{node_.line, message}; }

 private:
  std::string_view key_;
  const TomlValue& node_;
};

DrainBudget read_budget(const Setting& setting) {
  const std::string what = R"(a count of nodes, or a share of the cluster from "1%" to "100%")";
  if (setting.holds<std::int64_t>()) return {setting.count(0, max_nodes), false};
  const auto text = setting.as<std::string>(what);
  const bool percent = text.ends_with('%');
  const auto amount = parse_integer<std::uint16_t>(std::string_view{text}.substr(0, text.size() - (percent ? 1 : 0)));
  if (!amount || (percent && (*amount < 1 || *amount > 100))) setting.must_be(what);
  return {*amount, percent};
}

// Steps listen as the job's user, who cannot have a lower port.
PortRange read_port_range(const Setting& setting) {
  constexpr int first_unprivileged = 1024;
  const std::string what = R"(a range of ports such as "60001-60100", from 1024 to 65535)";
  const auto text = setting.as<std::string>(what);
  const std::size_t dash = text.find('-');
  const auto first = parse_integer<std::uint16_t>(trim(std::string_view{text}.substr(0, dash)));
  const auto last = parse_integer<std::uint16_t>(trim(std::string_view{text}.substr(dash + 1)));
  if (!first || !last || *first < first_unprivileged || *last < *first) setting.must_be(what);
  return {*first, *last};
}

std::string read_program(const Setting& setting) {
  const std::string what = "the absolute path of a program, with no arguments";
  auto path = setting.as<std::string>(what);
  if (!path.starts_with('/') || printable(path) != path) setting.must_be(what);
  return path;
}

Expectation read_expectation(const Setting& table) {
  Expectation expect;
  table.for_each_key([&](const Setting& setting) {
    if (setting.is("fabric")) {
      expect.fabric = setting.named<Fabric>();
    } else if (setting.is("ports")) {
      expect.ports = setting.count(1, max_ports);
    } else if (setting.is("min_rate_gbps")) {
      const std::string what = "a number of Gb/s";
      expect.min_rate_gbps = setting.number(what);
      if (!std::isfinite(expect.min_rate_gbps) || expect.min_rate_gbps < 0) setting.must_be(what);
    } else {
      setting.unknown("fabric, ports, min_rate_gbps");
    }
  });
  if (!expect.fabric) table.fail("'expect' needs a 'fabric'");
  return expect;
}

std::vector<std::string> read_rails(const Setting& list) {
  const std::string what =
      fmt::format(R"(a list of 1 to {} devices or ports, such as ["mlx5_0", "mlx4_0:2"])", max_ports);
  std::vector<std::string> names;
  list.for_each_item(what, [&](const Setting& item) {
    const std::string name{trim(item.as<std::string>(what))};
    if (name.empty() || name.find_first_of(", ") != std::string::npos || names.size() == max_ports) item.must_be(what);
    if (!contains(names, name)) names.push_back(name);
  });
  if (names.empty()) list.must_be(what);
  return names;
}

void read_nodes(const Setting& table, std::string_view node, Config& config) {
  std::optional<bool> matches;
  Config own = config;
  table.for_each_key([&](const Setting& setting) {
    if (setting.is("hosts")) {
      const auto hosts = expand_hosts(setting.as<std::string>("a host list in quotes"));
      if (!hosts) setting.fail(hosts.error());
      matches = contains(*hosts, node);
    } else if (setting.is("expect")) {
      own.expect = read_expectation(setting);
    } else if (setting.is("ignore")) {
      const std::string what = R"(a list of devices or ports, such as ["mlx5_2", "mlx4_0:2"])";
      setting.for_each_item(what, [&](const Setting& item) { own.ignore.push_back(item.as<std::string>(what)); });
    } else if (setting.is("rails")) {
      own.rails = read_rails(setting);
    } else {
      setting.unknown("hosts, expect, ignore, rails");
    }
  });
  if (!matches) table.fail("[[nodes]] needs 'hosts'");
  if (*matches) config = own;
}

void read_findings(const Setting& table, Policy& policy) {
  table.for_each_key([&](const Setting& setting) {
    const Check* check = find_check(setting.key());
    if (check == nullptr) setting.fail(fmt::format("'{}' is not the code of a finding", setting.key()));
    if (check == &checks::switch_suspect)
      setting.fail("'switch-suspect' has the severity of the findings that it explains; set those");
    const auto gravity = setting.named<Gravity>();
    if (gravity > Gravity::warning && check->raises == Raises::nothing)
      setting.must_be(R"("off", "note" or "warning": it does not show that a job would fail)");
    if (gravity == Gravity::drain && !check->possible_drain())
      setting.must_be(R"("error" at most: a user could cause it, or it cannot be pinned on one node)");
    policy.findings[setting.key()] = gravity;
  });
}

// False if it is none of those that a partition may have too.
bool read_shared_setting(const Setting& setting, auto& settings) {
  if (setting.is("mode")) {
    settings.mode = setting.named<Mode>();
  } else if (setting.is("allow_waiver")) {
    settings.allow_waiver = setting.as<bool>("true or false");
  } else if (setting.is("hide_dead_ports")) {
    settings.hide_dead_ports = setting.as<bool>("true or false");
  } else if (setting.is("on_fault")) {
    const std::string what = "one of " + all_names<OnFault>();
    const std::optional<OnFault> action = parse_on_fault(setting.as<std::string>(what));
    if (!action) setting.must_be(what);
    settings.on_fault = *action;
  } else if (setting.is("on_degraded")) {
    settings.policy.on_degraded = setting.named<OnDegraded>();
  } else if (setting.is("findings")) {
    read_findings(setting, settings.policy);
  } else {
    return false;
  }
  return true;
}

void read_partition(const Setting& table, Config& config) {
  std::string name;
  table.for_each_key([&](const Setting& setting) {
    if (setting.is("name")) name = setting.as<std::string>("a partition's name in quotes");
  });
  PartitionSettings& own = config.partitions
                               .try_emplace(name, PartitionSettings{config.mode, config.allow_waiver, config.policy,
                                                                    config.hide_dead_ports, config.on_fault})
                               .first->second;
  table.for_each_key([&](const Setting& setting) {
    if (!setting.is("name") && !read_shared_setting(setting, own))
      setting.unknown("name, mode, allow_waiver, hide_dead_ports, on_degraded, on_fault, findings");
  });
  if (name.empty() || name.find_first_of(", ") != std::string::npos)
    table.fail("[[partitions]] needs the 'name' of one partition");
}

void read_setting(const Setting& setting, std::string_view node, Config& config) {
  if (setting.is("partitions") || read_shared_setting(setting, config)) return;
  if (setting.is("timeout")) {
    config.timeout = setting.duration(min_timeout, max_timeout);
  } else if (setting.is("max_drained")) {
    config.max_drained = read_budget(setting);
  } else if (setting.is("notify")) {
    config.notify = read_program(setting);
  } else if (setting.is("resume_check")) {
    config.resume_check = read_program(setting);
  } else if (setting.is("auto_test")) {
    config.auto_test = setting.as<bool>("true or false");
  } else if (setting.is("recheck_after")) {
    config.recheck_after = setting.duration(1s, 1h);
  } else if (setting.is("probation")) {
    config.probation = setting.duration(1s, 24h);
  } else if (setting.is("boot_grace")) {
    config.boot_grace = setting.duration(0s, 1h);
  } else if (setting.is("tcp_ports")) {
    config.tcp_ports = read_port_range(setting);
  } else if (setting.is("metrics_file")) {
    const std::string what = "an absolute path that ends in .prom";
    config.metrics_file = setting.as<std::string>(what);
    if (!config.metrics_file.starts_with('/') || !config.metrics_file.ends_with(".prom")) setting.must_be(what);
  } else if (setting.is("use_rdma_cm")) {
    config.through_rdma_cm = setting.as<bool>("true or false");
  } else if (setting.is("warn_slow_path")) {
    config.warn_slow_path = setting.as<bool>("true or false");
  } else if (setting.is("nodes")) {
    setting.for_each_item("written as [[nodes]]", [&](const Setting& table) { read_nodes(table, node, config); });
  } else {
    setting.unknown(
        "mode, timeout, max_drained, allow_waiver, recheck_after, probation, boot_grace, tcp_ports, metrics_file, "
        "use_rdma_cm, warn_slow_path, hide_dead_ports, on_degraded, on_fault, notify, resume_check, auto_test, "
        "findings, nodes, "
        "partitions");
  }
}

// toml++ follows dotted keys by recursion, without a limit, and its test for white space is undefined on
// many letters beyond ASCII. Those are refused, or blanked in comments. Errors read "LINE: cause".
Result<std::string> safe_for_toml(std::string_view text) {
  constexpr int max_dots_in_line = 1000;
  std::string safe{after_prefix(text, "\xEF\xBB\xBF").value_or(text)};
  int line = 1;
  int dots = 0;
  bool comment = false;
  for (char& c : safe) {
    if (c == '\n') std::tie(line, dots, comment) = std::tuple{line + 1, 0, false};
    comment = comment || c == '#';
    if (c == '.' && ++dots > max_dots_in_line)
      return tl::unexpected(fmt::format("{}: the line has more than {} dots", line, max_dots_in_line));
    if (static_cast<unsigned char>(c) < 0x80) continue;
    if (!comment) return tl::unexpected(fmt::format("{}: only a comment may have characters that are not ASCII", line));
    c = '?';
  }
  return safe;
}

std::string values_below(const TomlValue& node) {
  const auto as_text = []<typename Value>(const Value& value) -> std::string {
    if constexpr (std::is_same_v<Value, std::monostate>) {
      return "";
    } else {
      return fmt::format("{}", value);
    }
  };
  std::string text = std::visit(as_text, node.value);
  for (const TomlValue& item : node.items) text += fmt::format("{}({})", item.key, values_below(item));
  return text;
}

}  // namespace

std::string settings_as_values(std::string_view text) {
  try {
    return values_below(parse_toml(safe_for_toml(text).value_or("")));
  } catch (const TomlError&) {
    return "";
  }
}

Result<Config> parse_config(std::string_view text, const std::string& path, std::string_view node) {
  if (text.size() > max_config_bytes)
    return tl::unexpected(fmt::format("{}: larger than {} bytes", path, max_config_bytes));
  const auto safe = safe_for_toml(text);
  if (!safe) return tl::unexpected(path + ":" + safe.error());
  try {
    const TomlValue tree = parse_toml(*safe);
    const Setting file{"", tree};
    Config config;
    file.for_each_key([&](const Setting& setting) { read_setting(setting, node, config); });
    file.for_each_key([&](const Setting& setting) {
      // Last, since they build on all the rest.
      if (setting.is("partitions"))
        setting.for_each_item("written as [[partitions]]",
                              [&](const Setting& table) { read_partition(table, config); });
    });
    return config;
  } catch (const TomlError& error) {
    return tl::unexpected(fmt::format("{}:{}: {}", path, error.line, printable(error.what(), 300)));
  }
}

Result<Config> load_config(const std::string& path, std::string_view node, IfMissing if_missing, Ownership ownership) {
  const Fd file{open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
  if (!file && errno == ENOENT && if_missing == IfMissing::use_defaults) return Config{};
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0) return system_failure(path);
  if (!S_ISREG(status.st_mode)) return tl::unexpected(path + ": not a regular file");
  if (ownership == Ownership::check && geteuid() == 0 &&
      (status.st_uid != 0 || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0)) {
    return tl::unexpected(
        fmt::format("{0}: others than root can write it; run 'chown root {0}; chmod go-w {0}'", path));
  }
  const auto text = read_all(file.get(), max_config_bytes);
  if (!text) return tl::unexpected(path + ": " + text.error());
  return parse_config(*text, path, node);
}

}  // namespace fabric_check
