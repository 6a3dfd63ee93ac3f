// The topics, and each document's place in them, after the edits that were made in the page.

import { NONE } from "./data.js";

/** @import { Data } from "./data.js" */

/**
 * @typedef {object} Edit A rename has a `name`, and a merge or a move `into`, which is `NONE` for
 *   a drop. A promotion has both.
 * @property {"topic" | "subtopic" | "document"} level
 * @property {number[]} of
 * @property {number} [into]
 * @property {string} [name]
 * @property {string} note What it does, in words.
 */

/**
 * Topics keep the numbers that they have in the data. A promoted subtopic's number as a topic is
 * its own plus the number of those topics, and it has one name in both roles.
 */
export class Coding {
  /** @type {Map<number, number>} The topics of the documents that were moved. */
  moved = new Map();

  /**
   * @param {Data} data
   * @param {Edit[]} edits
   */
  constructor(data, edits) {
    this.data = data;
    /** Those of the topics, and then those of the subtopics. */
    this.names = [...data.topics, ...data.subtopics].map((one) => one.name);
    /** @type {(number | undefined)[]} The topic that each topic now lies in, if it ever was one. */
    this.fate = data.topics.map((_, topic) => topic);
    /** Each subtopic's topic. */
    this.parent = data.subtopics.map((subtopic) => subtopic.topic);
    for (const edit of edits) for (const one of edit.of) this.#apply(edit, one);
    /** The topics that there are now. */
    this.topics = [...this.fate.keys()].filter((topic) => this.fate[topic] === topic);
    /** Where each document's mentions start. */
    this.firstMention = new Int32Array(data.documents.topic.length + 1);
    for (const row of data.mentions.row) this.firstMention[row + 1]++;
    for (let row = 1; row < this.firstMention.length; row++) {
      this.firstMention[row] += this.firstMention[row - 1];
    }
  }

  /**
   * @param {Edit} edit
   * @param {number} one
   */
  #apply({ level, name, into }, one) {
    if (name !== undefined) this.names[level === "topic" ? one : this.asTopic(one)] = name;
    if (into === undefined) return;
    if (level === "document") {
      this.moved.set(one, into);
    } else if (level === "subtopic") {
      this.parent[one] = into;
      if (into === this.asTopic(one)) this.fate[into] = into;
    } else {
      this.fate = this.fate.map((topic) => (topic === one ? into : topic));
      this.parent = this.parent.map((topic) => (topic === one ? into : topic));
      for (const [row, topic] of this.moved) if (topic === one) this.moved.set(row, into);
    }
  }

  /**
   * Return the number that a subtopic has as a topic, once it is promoted.
   * @param {number} subtopic
   */
  asTopic(subtopic) {
    return this.data.topics.length + subtopic;
  }

  /** @param {number} topic */
  topicName(topic) {
    return topic === NONE ? "No topic" : this.names[topic];
  }

  /** @param {number} subtopic */
  subtopicName(subtopic) {
    return this.names[this.asTopic(subtopic)];
  }

  /**
   * Return what the data say of a topic. A promoted one has the place and colour of its origin.
   * @param {number} topic
   */
  describe(topic) {
    const { topics, subtopics } = this.data;
    if (topic < topics.length) return topics[topic];
    const promoted = subtopics[topic - topics.length];
    return { ...topics[promoted.topic], ...promoted };
  }

  /**
   * Return the class that gives an element a topic's colour.
   * @param {number} topic
   */
  colour(topic) {
    return topic === NONE ? "" : `f${this.describe(topic).family}`;
  }

  /** @param {number} topic */
  subtopicsOf(topic) {
    return topic === NONE ? [] : [...this.parent.keys()].filter((s) => this.parent[s] === topic);
  }

  /**
   * Tell whether a subtopic can leave its topic. The last cannot, nor one that became the topic.
   * @param {number} subtopic
   */
  canLeave(subtopic) {
    const topic = this.parent[subtopic];
    return topic !== this.asTopic(subtopic) && this.subtopicsOf(topic).length > 1;
  }

  /**
   * Return a document's main topic.
   * @param {number} row
   */
  topicOf(row) {
    return this.moved.get(row) ?? this.#unmoved(row);
  }

  /**
   * Return a document's subtopic. One that was moved has none until the edits are applied.
   * @param {number} row
   */
  subtopicOf(row) {
    const topic = this.topicOf(row);
    const stays = topic !== NONE && topic === this.#unmoved(row);
    return stays ? this.data.documents.subtopic[row] : NONE;
  }

  /**
   * Call a function with a document's main topic or, by mention, for each of its clauses. A
   * document that has none gives `NONE` once.
   * @param {number} row
   * @param {boolean} byMention
   * @param {(topic: number, subtopic: number, clause: number) => void} visit
   */
  visit(row, byMention, visit) {
    const [main, moved] = [this.topicOf(row), this.moved.get(row)];
    if (!byMention || moved === NONE) {
      visit(main, this.subtopicOf(row), NONE);
      return;
    }
    const { topic: topics, subtopic: subtopics } = this.data.mentions;
    const former = this.#unmoved(row);
    let found = false;
    for (let clause = this.firstMention[row]; clause < this.firstMention[row + 1]; clause++) {
      const topic = this.#placed(topics[clause], subtopics[clause]);
      if (topic === NONE || (topic === former && topic !== main)) continue;
      visit(topic, subtopics[clause], clause);
      found = true;
    }
    if (moved !== undefined || !found) visit(moved ?? NONE, NONE, NONE);
  }

  /**
   * Return the topics that a document mentions.
   * @param {number} row
   */
  mentionsOf(row) {
    /** @type {Set<number>} */
    const topics = new Set();
    this.visit(row, true, (topic) => topic !== NONE && topics.add(topic));
    return [...topics];
  }

  /** @param {number} row */
  #unmoved(row) {
    return this.#placed(this.data.documents.topic[row], this.data.documents.subtopic[row]);
  }

  /**
   * @param {number} topic
   * @param {number} subtopic
   */
  #placed(topic, subtopic) {
    if (subtopic !== NONE) return this.parent[subtopic];
    return topic === NONE ? NONE : (this.fate[topic] ?? NONE);
  }
}
