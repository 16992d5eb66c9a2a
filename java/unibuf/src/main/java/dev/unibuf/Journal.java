package dev.unibuf;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/**
 * What happened to a {@code Gpu}'s objects that the ledger no longer shows. It holds only text, so
 * it keeps nothing reachable, and only the latest, so it does not grow.
 */
final class Journal {
  private static final int KEPT = 16;

  private final Deque<String> revocations = new ArrayDeque<>();
  private final Deque<String> forgotten = new ArrayDeque<>();

  synchronized void revoked(String revocation) {
    add(revocations, revocation);
  }

  synchronized void reclaimed(String subject) {
    add(forgotten, subject + ", since reclaimed");
  }

  private static void add(Deque<String> lines, String line) {
    if (lines.size() == KEPT) {
      lines.removeFirst();
    }
    lines.addLast(line);
  }

  synchronized List<String> revocations() {
    return new ArrayList<>(revocations);
  }

  synchronized List<String> reclaimed() {
    return new ArrayList<>(forgotten);
  }
}
