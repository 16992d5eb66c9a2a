package dev.unibuf.internal.platform;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * The settings. Each is a system property such as {@code unibuf.budget.pinned}, or else a variable
 * such as {@code UNIBUF_BUDGET_PINNED}. They are read at each open, and a blank one is unset.
 */
public enum Setting {
  BACKEND,
  REQUIRE_CUDA,
  DEVICE,
  BUDGET_PINNED,
  BUDGET_MANAGED,
  BUDGET_DEVICE,
  RESERVE_PINNED,
  OVERSUBSCRIPTION,
  POOL,
  COLLECT,
  TRACE,
  SIMULATOR_CARD,
  SIMULATOR_COMPILER,
  SIMULATOR_TIMEOUT,
  DRIVER_PATH,
  CUBLAS_PATH,
  NVRTC_PATH,
  TMPDIR;

  private static final String PREFIX = "unibuf.";

  /** Left to test harnesses. */
  private static final String TEST_PREFIX = "unibuf.test.";

  private static final Pattern TIME =
      Pattern.compile("(\\d{1,9}(?:\\.\\d+)?)\\s*(ms|s|m|min|h|)", Pattern.CASE_INSENSITIVE);

  /** Returns the folder for unibuf's temporary files. */
  public static String temporaryFolder() {
    return TMPDIR.text().orElse(System.getProperty("java.io.tmpdir"));
  }

  public String property() {
    return PREFIX + name().toLowerCase(Locale.ROOT).replace('_', '.');
  }

  public String variable() {
    return "UNIBUF_" + name();
  }

  /** Refuses a misspelt property, which would otherwise leave a budget or a backend unset. */
  public static void checkNames() {
    List<String> valid = Arrays.stream(values()).map(Setting::property).toList();
    for (String name : System.getProperties().stringPropertyNames()) {
      boolean ours = name.strip().toLowerCase(Locale.ROOT).startsWith(PREFIX);
      if (ours && !name.startsWith(TEST_PREFIX) && !valid.contains(name)) {
        throw new IllegalArgumentException(
            "the system property \"%s\" is not a setting. The settings are: %s."
                .formatted(name, String.join(", ", valid)));
      }
    }
  }

  public Optional<String> text() {
    return typed(System.getProperty(property(), ""))
        .or(() -> typed(System.getenv().getOrDefault(variable(), "")));
  }

  private static Optional<String> typed(String value) {
    return Optional.of(value.strip()).filter(text -> !text.isEmpty());
  }

  public <T> Optional<T> choice(List<T> choices, Function<T, String> nameOf) {
    String valid = choices.stream().map(nameOf).collect(Collectors.joining(", "));
    return read(
        text -> choices.stream().filter(c -> nameOf.apply(c).equalsIgnoreCase(text)).findFirst(),
        "one of " + valid);
  }

  public Optional<Boolean> flag() {
    return choice(List.of(true, false), String::valueOf);
  }

  public Optional<Integer> index() {
    return read(
        text -> Optional.of(text).filter(t -> t.matches("\\d{1,9}")).map(Integer::valueOf),
        "a whole number from 0");
  }

  public Optional<Long> size() {
    return read(
        text -> {
          OptionalLong bytes = Sizes.parse(text);
          return bytes.isPresent() ? Optional.of(bytes.getAsLong()) : Optional.empty();
        },
        "a size such as 1048576, 512m, 2GiB or 1.5 GB");
  }

  /** Reads a time of at least a millisecond. A bare number is seconds. */
  public Optional<Duration> time() {
    return read(
        text ->
            Optional.of(TIME.matcher(text))
                .filter(Matcher::matches)
                .map(Setting::timeOf)
                .filter(time -> !time.isZero()),
        "a time above zero such as 500ms, 30s or 5min");
  }

  private static Duration timeOf(Matcher time) {
    long unit =
        switch (time.group(2).toLowerCase(Locale.ROOT)) {
          case "ms" -> 1;
          case "m", "min" -> 60_000;
          case "h" -> 3_600_000;
          default -> 1000;
        };
    return Duration.ofMillis(Math.round(Double.parseDouble(time.group(1)) * unit));
  }

  private <T> Optional<T> read(Function<String, Optional<T>> parse, String valid) {
    return text().map(text -> parse.apply(text).orElseThrow(() -> refusal(text, valid)));
  }

  private IllegalArgumentException refusal(String text, String valid) {
    boolean fromProperty = typed(System.getProperty(property(), "")).isPresent();
    return new IllegalArgumentException(
        "%s is \"%s\", but must be %s."
            .formatted(fromProperty ? property() : variable(), text, valid));
  }
}
