# Reads `ctest --verbose`, shows the output of programs that fail, and appends each test's outcome to the file `results`.
# A GoogleTest program counts once for each of its cases, and any other program once.
function record(outcome, name) {
  print outcome, name >>results
  seen[program, outcome]++
}

/^[0-9]+: / {
  program = $1 + 0
  sub(/^[0-9]+: /, "")
  if (/\[       OK \] .* \([0-9]+ ms\)$/) {
    sub(/.*\[       OK \] /, "")
    record("passed", $0)
    next
  }
  if (!/^\[----------\]/ && !/^\[ RUN      \]/ && NF) output[program] = output[program] $0 "\n"
  if (/^\[ RUN      \]/) running[program] = $4
  if (/\[  FAILED  \] .* \([0-9]+ ms\)$/) record("failed", running[program])
  if (/\[  SKIPPED \] .* \([0-9]+ ms\)$/) record("skipped", running[program])
  next
}

match($0, /^ *[0-9]+\/[0-9]+ Test +#[0-9]+: /) {
  print
  program = substr($3, 2) + 0
  if (/\*\*\*(Skipped|Not Run \(Disabled\))/) {
    record("skipped", $4)
  } else if (!/ Passed +[0-9.]+ sec$/) {
    printf "%s", output[program]
    if (!seen[program, "failed"]) record("failed", $4 " " running[program])
  } else if (!seen[program, "passed"] && !seen[program, "skipped"]) {
    record("passed", $4)
  }
  fflush()
}
