/**
 * Makes LangChain4j models and tools durable. Needs {@code dev.langchain4j:langchain4j}, which is
 * optional.
 */
@NullMarked
package dev.holdfast.session.langchain4j;

import org.jspecify.annotations.NullMarked;
