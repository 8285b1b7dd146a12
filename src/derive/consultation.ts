import { unique } from "../model/knowledge/collections.js";
import type { Basis, Question } from "../model/knowledge/fact.js";
import type { Mention } from "../model/knowledge/mention.js";
import { type Name, nameKey, stemOf } from "../model/knowledge/names.js";
import type { DialectName } from "../model/platform.js";
import { ANALYSER_VERSION } from "../sql/index.js";
import type { Answer, Knowledge } from "./knowledge.js";

/** Answers one analysis's questions, and remembers them as the basis of its result. */
export class Consultation {
  private readonly answers = new Map<string, Basis["answers"][number]>();

  constructor(
    private readonly knowledge: Knowledge,
    private readonly dialect: DialectName,
  ) {}

  ask(about: Question["about"], name: Name): Answer {
    const answer = this.knowledge.answer({ about, name }, this.dialect);
    this.answers.set(about + nameKey(name), { about, name, digest: answer.digest });
    return answer;
  }

  basis(mentions: readonly Mention[], sound: readonly Name[]): Basis {
    const answers = [...this.answers.values()];
    const defining = mentions.filter(({ type }) => type === "ddl" || type === "routine" || type === "report");
    return {
      analyser: ANALYSER_VERSION,
      dialect: this.dialect,
      answers,
      uses: unique(answers.map(({ name }) => stemOf(name.name))),
      defines: unique(defining.map(({ name }) => stemOf(name.name))),
      sound,
    };
  }
}
