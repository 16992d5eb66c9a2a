package dev.unibuf.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.BiFunction;

/** Runs one library's trials on request. {@code harness/workers.py} describes what it is asked. */
public final class Worker {
  private Worker() {}

  public static void main(String[] arguments) throws Exception {
    // Otherwise a server's threads would keep a failed worker alive, and the run waiting for it.
    Thread.setDefaultUncaughtExceptionHandler(
        (thread, failure) -> {
          failure.printStackTrace();
          Runtime.getRuntime().halt(1);
        });
    BiFunction<String, Integer, Trial> trials =
        switch (arguments[0]) {
          case "javacpp" -> new JavaCppTrials()::open;
          case "jcuda" -> new JCudaTrials()::open;
          default -> new UnibufTrials()::open;
        };
    System.out.println("thread=" + Path.of("/proc/thread-self").toRealPath().getFileName());

    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line = requests.readLine(); line != null; line = requests.readLine()) {
      String[] words = line.split(" ", -1);
      String name = words[0];
      int size = Integer.parseInt(words[1]);
      Map<String, Double> figures = Map.of();
      if (name.equals("clear")) {
        Fixtures.clear();
      } else {
        Trial trial = Fixtures.once(name + size, Trial.class, () -> trials.apply(name, size));
        figures = trial.round(Integer.parseInt(words[2]));
      }
      System.out.println(figures.entrySet().stream().map(Object::toString).collect(joining(" ")));
    }
    System.exit(0);
  }
}
