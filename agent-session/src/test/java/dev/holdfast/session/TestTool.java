package dev.holdfast.session;

import java.util.function.UnaryOperator;

/** A tool for either library. */
record TestTool(String name, UnaryOperator<String> run) {}
