package dev.unibuf.tests.support;

import java.util.List;
import jdk.jfr.consumer.RecordedEvent;

/** Picks unibuf's events out of a Flight Recorder recording. */
public final class FlightRecords {
  private FlightRecords() {}

  public static List<RecordedEvent> named(List<RecordedEvent> events, String name) {
    return events.stream()
        .filter(event -> event.getEventType().getName().equals("dev.unibuf." + name))
        .toList();
  }
}
