package dev.unibuf.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.unibuf.examples.Pipeline;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The pipeline example's own comparison, which alternates its runs and checks each. */
final class PipelineTrial implements Trial {
  private static final Pattern TIMES = Pattern.compile("in turn (\\S+) ms, overlapped (\\S+) ms");

  @Override
  public Map<String, Double> round(int millis) throws IOException {
    PrintStream answers = System.out;
    ByteArrayOutputStream printed = new ByteArrayOutputStream();
    System.setOut(new PrintStream(printed, true, UTF_8));
    try {
      Pipeline.main(new String[] {"compare"});
    } finally {
      System.setOut(answers);
    }
    Matcher times = TIMES.matcher(printed.toString(UTF_8));
    Trial.require(times.find(), "the pipeline's report");
    return Map.of(
        "serial", 1e6 * Double.parseDouble(times.group(1)),
        "nanos", 1e6 * Double.parseDouble(times.group(2)));
  }
}
