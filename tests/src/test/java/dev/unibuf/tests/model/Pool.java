package dev.unibuf.tests.model;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * A program's objects of one kind, closed ones among them. They stay in their slots, so that a step
 * mostly means the same after the shrinker has dropped others.
 */
final class Pool<T> {
  private final List<T> slots = new ArrayList<>();
  private final int capacity;

  Pool(int capacity) {
    this.capacity = capacity;
    while (slots.size() < capacity) {
      slots.add(null);
    }
  }

  /** Returns one that {@code fits}, or null. */
  T find(SplittableRandom random, Predicate<T> fits) {
    int slot = search(random, item -> item != null && fits.test(item));
    return slot < 0 ? null : slots.get(slot);
  }

  /** Returns a slot that is empty or holds something {@code spent}, or -1. */
  int vacancy(SplittableRandom random, Predicate<T> spent) {
    return search(random, item -> item == null || spent.test(item));
  }

  private int search(SplittableRandom random, Predicate<T> wanted) {
    int start = random.nextInt(capacity);
    for (int i = 0; i < capacity; i++) {
      if (wanted.test(slots.get((start + i) % capacity))) {
        return (start + i) % capacity;
      }
    }
    return -1;
  }

  void put(int slot, T item) {
    slots.set(slot, item);
  }

  void forEach(Consumer<T> action) {
    for (T item : slots) {
      if (item != null) {
        action.accept(item);
      }
    }
  }
}
