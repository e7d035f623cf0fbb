"""Every threshold that a tag or a verdict turns on, each with its reason.

Sizes of work, tolerances of fits and the priors of a model stand beside the code that uses them.
"""

# Accepting a tag

ERROR = 0.05
"""The default ceiling on the share of accepted tags that are wrong: the usual one in twenty."""

ERROR_ASSURANCE = 0.7
"""How sure it must be that the ceiling holds. At one half, it would be broken every other time."""

CERTIFIED = 59
"""The fewest of the expert's rows that can bound an error at 5% with 95% confidence."""


def sure_chance(error: float) -> float:
    """What a row needs where the model holds: 0.97 by default, so about 1 in 100 is wrong.

    No sample of rows measures so small an error, so each row must keep the promise by itself.
    """
    return 1 - 0.6 * error


def least_chance(error: float) -> float:
    """What a row needs where the error is measured, so that sure rows do not carry poor ones."""
    return max(1 - 4 * error, 0.5)


SURE = sure_chance(ERROR)

WITHHELD = 0.5
"""The probability stated for a row that the model is sure of and the tagger holds back: even odds,
as about half of such rows are wrong where an attribute was forgotten."""

UNUSUAL = 0.05
"""An item further from the expert's than all but this share of them is outside the measure."""

HANDFUL = 6
"""People: fewer against an edge can be put down to slips and guesses."""

PEOPLE_TO_A_STATE = 3
"""With fewer, most states' shares rest on the smoothing and not on anybody's answers."""

TELLING_PEOPLE = 2.0
"""People who are known to hold one row and not the next. One alone may have slipped throughout."""

HARDLY_ANY = 0.1
"""Of an item's people: so few are no more than its slips, and a fit can confuse the two."""

ENOUGH_INFORMATION = 40
"""Answers times the variance of mastery at which a gap of 0.3 is four standard errors wide."""

WELL_MEASURED, FAINT = 3.0, 0.5
"""An attribute's best item gains this many times what noise could: enough to call another item
noise; or too little to tag with."""

BACKWARDS = 4.0
"""The z-score of an item keyed backwards, which chance reaches in fewer than 1 in 10,000."""

# Believing the diagnostic model

MISFIT = 6.0
"""The z-score by which general ability may add to the rows. The statistic is approximate: banks
simulated from the model stay below 6, and real tests seldom do."""

MISFIT_SHARE = 0.005
"""Of what the rows explain: less than this is significant only because the people are many, and
changes no row. On real tests it is 0.02 or more."""

SLIGHT_EFFECT = 0.12
"""In the chance of success. A group difference or hurrying lends an attribute up to about this
much; one that an item really needs seldom has so little."""

EXPERT_SLIPS = 0.2
"""The model is in doubt if it contradicts significantly more of the expert's rows than this,
which is as many as studies of Q-matrix validation take to be wrong."""

DENIED = 0.2
"""An expert's item does not need an attribute whose probability is below this: four to one."""

CLEAR_GAIN = 15.0
"""Log-likelihood for dropping an implied edge, and again for each row overturned: what a search
over rows can gain by chance."""

BREAKS, CONTESTS, CHALLENGES = 0.999, 0.1, 0.002
"""The probability at which an item breaks an edge, which every other tag rests on; at which it is
not tagged under the edge; and at which it is tried against the edge."""

LINKED = 0.7
"""Of an item's answers: with fewer, what its people know is not in the model."""

# Auditing the expert's rows

WRONG_ROWS = 0.06
"""The share of an expert's rows that are taken to be wrong before the evidence on all of them is
seen, within a factor of two. Studies of Q-matrix validation assume 5 to 20%."""

DOUBTED = 0.7
"""A row with a lower probability is worth an expert's second look: one in three is wrong."""

NEARLY_ALL = 0.8
"""Of what the items share beyond ability. Where the diagnostic model does not hold, attributes that
explain this much, with no group left over, leave too little for another of their own size."""

# Items that belong together

COPY_EVIDENCE = 15
"""Right answers, and wrong ones, before equal columns are copies and no coincidence."""

SAME_ANSWERS, SAME_WORDING = 0.75, 0.9
"""Near copies: answers that correlate more than one skill makes them, or all but equal wording."""

SHARED_PASSAGE = 0.5
"""The similarity of items that have half of their wording in common."""

SHARED_CAUSE = 0.2
"""The residual correlation that counts as local dependence (Yen's Q3, as Chen and Thissen 1997
use it). Significance alone would find a cause in any large sample."""

DETECTABLE = 0.25
"""To find nothing counts only with enough people to detect a residual correlation of this."""

LARGE_DIF = 0.1
"""The gap between two groups' chances on an item, beyond what the attributes explain, past which
one group's answers are set aside. Two such items correlate by about 0.01 through the groups, which
is the least that thousands of people can show."""

PAIR_PEOPLE = 30
"""Who answered both items, for their correlation to be about normal."""

GROUP = 3
"""The fewest items that identify a factor, and so can point at an attribute."""

RESIDUALS_WOULD_SHOW = 150.0
"""The mean log-likelihood that rows gain, past which a forgotten attribute would leave more in the
residuals than noise does. Below it, one is looked for even where they show nothing."""

UNLISTED_GAIN, UNLISTED_LEAST = 1.8, 125.0
"""Log-likelihood that one more attribute must gain, for each item and in all. Fitted to noise, it
gains up to about 1.3 an item, and about 115 even in a short test."""

FEW_LACK, ALL_OR_NOTHING = 0.72, 0.9
"""An unlisted skill is a disturbance, and no attribute, if more than the first share of the people
hold it and fewer than the second of the items that it touches fail without it."""

STRANGERS_HELD, STRANGERS_SURE = 3.0, 6.0
"""The log-likelihood ratio of a group of raw items, less the log of the number of raw items: to
hold it back and ask about it, which costs a few tags, at odds of 20 to 1; and to call it an
attribute, which decides the verdict, at 400 to 1."""

STRANGERS_ASKED = 1.5
"""The same, to ask about a group none of whose items could be tagged: the expert must read them
anyway."""

UNFAMILIAR = 2.0
"""The most that this falls for a group which is as like the expert's items as they are like one
another. It rises by up to half of that for an unlike group. Most chance groups are familiar."""

HALVES_APART = 0.5
"""An attribute may be two if its halves share, beyond what they share with other items, less than
this of what each shares within itself: they are then nearer to two attributes than to one."""

FAINT_HALVES_APART = 0.4
"""The same, for answers that part the halves by less than `SHARED_CAUSE`. The topics within one
broad attribute come that near to a half."""

BOTH_HALVES = 0.2
"""Of the halves' mean closeness, the least for each. With less, one half is a topic or a passage,
and the other is only what remains."""

GROUP_ACROSS = 5
"""The fewest of the expert's items that point at an attribute across their rows. On real tests
three or four often share a turn of phrase."""

LIKE_LISTED, ACROSS = 0.55, 0.7
"""The expert's items may need one more attribute if they share this much of what their listed ones
give them, where a conjunctive attribute gives about two thirds; and if no listed one holds more
of them than this, which is two of three."""

AS_TELLING = 0.8
"""Wording must bear out two halves if it predicts the expert's rows at least this well, beside the
answers. Weaker wording would overrule halves that the answers show plainly."""

BEYOND_NOISE = 1.3
"""The contrast between two halves, over the most that noise gives the best halves in the limit.
With a handful of items, noise passes the limit itself in about one attribute in twenty."""

# Estimating a Q-matrix from nothing

IN_DOUBT = 0.5
"""What is left of a row's probability where its grounds are in doubt: even odds at best."""

LEFT_OVER = 1.05
"""The variance of the residuals' first component, over the most that noise gives in the limit. In
a sample of hundreds that edge has a standard deviation of about 0.02."""

ENOUGH_TO_FIND = ENOUGH_INFORMATION / 2
"""The same product for an attribute, which has three items or more to show it: 80 people if half
of them hold it. With fewer, the rows and the people's states are fitted to each other's noise."""

APART = 0.7
"""How like the expert's items such a group may be, beside its own. A new pair of listed attributes
is still this like the items for either: the cosine of 45 degrees."""

# Inferring an edge. Shares are of the people who would be against it if its attributes were
# independent.

FEWEST_EXPECTED = 20
"""Such people, without whom finding none against the edge shows nothing."""

WORTH_A_LOOK, FEW, VERY_FEW, NEXT_TO_NONE = 0.4, 0.25, 0.13, 0.03
"""The share against an edge at which it is tested; reported; used for tags; and taken untested.
Attributes that merely correlate at 0.7 leave about half."""

RATIO_PER_PERSON = 0.05
"""The likelihood ratio allowed for each such person, so that size and not the sample decides."""

ODD_PEOPLE = 3.5
"""The choice among nearly equal rows can invent this many people against an edge."""

STABLE = 0.8
"""The share of random halves of the people in which an edge must hold: five of six."""

BEYOND_ABILITY = 0.005
"""The level at which an attribute shows beyond ability. Without one, edges are only difficulty."""

CONFIRMING_ITEMS = 11
"""Raw items that could have broken an implied edge, and did not. Were a quarter of such items to
break it, eleven would all miss in fewer than one bank in twenty."""

# Dropping items

SPARE_ACCURACY = 0.005
"""What spare items may together cost any attribute's accuracy: one person in 200, which is less
than its standard error in a sample of a few thousand."""

# Convergence

CONFIDENCE = 0.95
"""Of the bound on the chance that one more item moves the lattice: the same one in twenty."""

FARTHEST_PROJECTION = 10
"""The most further items that are projected, for each item at hand. No estimator of unseen kinds
sees further than a small multiple of its sample."""

# Reporting an attribute

ADVICE_ERRORS = 1.645
"""Standard errors by which a figure must clear its bar: one in twenty, on one side."""

ADDED_VALUE = 1.1
"""Haberman's ratio must be surely above 1 to report, and surely below this to withhold. Between
the two, a score does neither much good nor harm."""

LEAST_ACCURACY = 0.75
"""Halfway from a coin to certainty. It is what a score gives that is half signal and half noise."""

LEAST_RELIABILITY = 1 / 3
"""Of an attribute's own items. Below it, either the total score predicts the attribute better, or
both together fall short of `LEAST_ACCURACY`."""

SAME_ATTRIBUTE, RELATED = 0.9, 0.6
"""Correlations net of error. At the first, two attributes share four fifths of their variance and
are merged. A merge must be surely above the second, which distinct skills commonly reach."""

FACETS = 0.5
"""How far below `SAME_ATTRIBUTE` two halves of one attribute may correlate, times the root of the
sum of 1 / items squared: 0.3 for two and three items, and 0.07 for ten and ten. A few items can
share a facet of their own."""

OVERLAP_DOUBT = 0.25
"""The standard error of the allowance for items with several attributes, as a share of it. The
allowance takes such an item to measure its attributes equally, which is only roughly so."""

SUBSCORE_PEOPLE = 30
"""People with two answers on an attribute, below whom resampling understates the errors."""

FEWEST_ITEMS = 3
"""For an attribute: with fewer, its items' errors are not identified (Gu and Xu)."""

KEPT_BY_MERGES = 0.3
"""The share of the attributes that merges must leave. With fewer it is another test."""

# Differential item functioning

MODERATE_DIF = 0.059
"""The mean gap between groups' chances of success from which DIF is called moderate, by the
convention for the unsigned area (Jodoin and Gierl 2001; George and Robitzsch 2014)."""

LARGE_DIF = 0.088
"""The same for large DIF."""

# Against shuffles

SHUFFLE_LEVEL = 0.01
"""The share of shuffles that may do as well as a Q-matrix that beats them: the one in a hundred
that is promised where a model holds, as that of a permutation test always does."""

BEYOND_SHUFFLES = 12
"""Standard deviations above the first shuffles at which no more are dealt. Whatever their
distribution, fewer than one in a hundred lie past ten (Cantelli); the rest is for their fewness."""

TELLING_ANSWERS = 100
"""Answers to the median item, from which their silence is not overruled by wording. With fewer,
the error of a correlation between residuals is as large as what an attribute leaves there, 0.1."""

ROUND = 30
"""Items in a round for an expert: one sitting, after which the rest are tagged afresh."""

# Large banks: the rounds settle on a sample, and the last is weighed on everybody.
WORTH_SAMPLING = 1e8  # answers x states: under it, all the rounds take a few seconds
SAMPLE_ANSWERS = 600  # to an item, at which nearly every row of a fair item is sure
SAMPLE_PEOPLE = 4000  # so that one in 200 against an edge is still 20 people
SAMPLE_PER_STATE = 8  # people, so that the states' shares are not left to the smoothing
CONTENDS = 1e-4  # the probability in the sample under which a row is not weighed on everybody
TRAILS_BY_MISFIT = 0.1  # share of the best row's gain: four times what misfit is allowed in pooling
MANY_ANSWERS = 250_000  # from which quick estimates can stand for the truth, as in accuracy
ACCURACY_PEOPLE = 10_000  # over whom an accuracy has a standard error of about 0.001
