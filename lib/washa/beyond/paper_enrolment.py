"""Enrolment by Asami et al.'s method, when there is one table of other people instead of two groups of twelve.

The background speakers take turns as the development group: each fold of them is held out of the
speaker-independent models, and then supplies trials for the stream weights and the threshold.
"""

from collections.abc import Sequence

import numpy as np

from washa.beyond.conditions import Condition, Phrase, by_speaker, crowd_of
from washa.beyond.paper_voices import PaperMatcher, floored_streams
from washa.beyond.thresholds import Tail, folds
from washa.core import Floats, InputError, rng_for
from washa.progress import progress
from washa.verification.hmms import HMMs, Scorer
from washa.verification.lexicon import Lexicon
from washa.verification.network import Grammar
from washa.verification.settings import Verifier
from washa.verification.training import Example, baum_welch, train_background, train_prosody, train_speaker
from washa.verification.weights import StreamWeights, boost, combine

TRIED_PHRASES, TRIED_CLAIMS = 8, 20  # of each stranger, and in each fold: enough to measure a tail
CAUTION = 0.5  # small, because taking the highest tail of six conditions is cautious already
FLOOR_SHARE = 0.25  # of a typical true score; about what development strangers reach 3% of the time


def enrol_paper(
    enrolled: Sequence[Phrase],
    background: Sequence[Phrase],
    verifier: Verifier,
    place: Condition | None,
    false_accept: float,
) -> PaperMatcher:
    """Train the models, estimate the weights in the ``place`` of use, and set a threshold for any noise."""
    strangers, people, rng = by_speaker(background), by_speaker([*enrolled, *background]), rng_for("enrol")
    if len(strangers) < 2:
        raise InputError("the paper's method needs a background table with at least two other people")
    lexicon = Lexicon.halves((word for phrase in background for word in phrase.words), states=verifier.states)
    for phrase in enrolled:
        if missing := set(phrase.words) - set(lexicon.words):
            raise InputError(f"{phrase.name}: nobody in the background table says {min(missing)!r}")
    place, grammar, crowd = place or Condition(60), Grammar.any_words(lexicon), crowd_of(background)

    def example(phrase: Phrase, condition: Condition | None = None) -> Example:
        samples = condition.apply(phrase.samples, rng, crowd) if condition else phrase.samples
        return Example(phrase.name, floored_streams(samples, verifier.tracker, verifier.training_snr_db), phrase.words)

    examples = {name: [example(phrase) for phrase in phrases] for name, phrases in people.items()}
    everyone = train_background([e for name in strangers for e in examples[name]], lexicon, verifier.training)
    clients = list(by_speaker(enrolled))

    def scorer(models: HMMs, material: Sequence[Sequence[Example]]) -> Scorer:
        return Scorer(models, [train_speaker(models, part, verifier.training) for part in material], grammar)

    held_out = []
    for fold in progress(folds(list(strangers)), what="held-out models"):
        rest = [e for name in strangers if name not in fold for e in examples[name]]
        held_out.append((fold, train_prosody(baum_welch(baum_welch(everyone, rest), rest), rest)))

    pairs, is_target = [], []
    for number, (fold, models) in enumerate(held_out):  # models from two phrases in three, tried on the third
        tried = [name for name in fold + clients[number :: len(held_out)] if len(people[name]) > 1][:TRIED_CLAIMS]
        partial = scorer(models, [[e for i, e in enumerate(examples[name]) if i % 3] for name in tried])
        for name in tried:
            for phrase in people[name][::3][:TRIED_PHRASES] * 2:
                pairs += list(partial.apart(partial.densities(example(phrase, place).streams)))
                is_target += [other == name for other in tried]
    weights = StreamWeights(0.0)
    if len(set(is_target)) == 2:
        weights = combine(
            boost(np.array(pairs), np.array(is_target), rounds=verifier.rounds, rng=rng, boosting=verifier.boosting)
        )

    conditions = [place, Condition(60), Condition(15), Condition(3), Condition(8, "coloured"), Condition(8, "babble")]
    impostors: list[list[Floats]] = [[] for _ in conditions]
    for fold, models in progress(held_out, what="threshold"):
        claims = clients[:TRIED_CLAIMS]
        full = scorer(models, [examples[name] for name in claims])
        for found, condition in zip(impostors, conditions, strict=True):
            for phrase in (phrase for name in fold for phrase in people[name][:TRIED_PHRASES]):
                scores = full.together(full.densities(example(phrase, condition).streams), [weights.prosodic])
                found.append(scores[:, 0])
    tails = [Tail.of(np.concatenate(found), strangers=len(strangers), caution=CAUTION) for found in impostors]
    # If no stranger resembles a client, the tail is too low. The true speakers' scores are then high, and set a floor.
    typical = np.nanmedian(np.array(pairs)[is_target] @ [weights.spectral, weights.prosodic]) if any(is_target) else 0
    threshold = max(0.1, FLOOR_SHARE * float(typical), *(tail.threshold(false_accept) for tail in tails))
    speakers = tuple(train_speaker(everyone, examples[name], verifier.training) for name in clients)
    return PaperMatcher(verifier.tracker, verifier.training_snr_db, everyone, speakers, weights, threshold)
