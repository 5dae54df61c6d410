/** The demo. Every figure that it prints is measured in the run, and every claim is checked. */
@NullMarked
package dev.holdfast.app.demo;

import org.jspecify.annotations.NullMarked;
