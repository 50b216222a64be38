"""The description of the TF-IDF method."""

from nshot.methods.learner import Learner, Setup
from nshot.methods.method import Cell, Design, Method
from nshot.spec import Frozen


class Options(Frozen):
    """These are common defaults, and were not tuned."""

    shortest: int = 1
    longest: int = 4
    inverse_penalty: float = 10.0


class TfIdf(Method[Frozen, Options]):
    name = "tf-idf"
    title = "TF-IDF"
    explanation = "A logistic regression on character sequences, with no pretrained model."
    colour = "#CC79A7"
    default_for = ("classification",)
    default_model = "character n-grams"
    settings_type = Frozen
    options_type = Options

    def usual_setting(self, shots: int | None) -> str:
        return "in-language"

    def design(self, cell: Cell[Frozen]) -> Design[Options]:
        return Design(options=Options())

    def learner(self, setup: Setup[Options]) -> Learner[Options]:
        from nshot.methods.tf_idf.learner import TfIdfLearner

        return TfIdfLearner(setup)


TF_IDF = TfIdf()
