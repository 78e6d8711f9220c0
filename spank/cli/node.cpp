#include "spank/helper/lone_check.hpp"
#include "spank/helper/terminal.hpp"

namespace fabric_check {

Exit run_node(const Arguments& arguments) {
  const LoneResult result = check_named_machine(arguments, Scrutiny::thorough);
  return print_verdict(result.verdict, result.hosts, arguments);
}

}  // namespace fabric_check
