"""The classifier-selection paper over five seeds, our errors beside Weka's, and the ASlib scenario."""

import tempfile
from pathlib import Path

import pandas as pd
import yaml

import metaselect
from common import ROOT, data_folder, markdown


def run(spec: dict, folder: Path):
    (folder / "spec.yaml").write_text(yaml.safe_dump(spec))
    return metaselect.run(folder / "spec.yaml", output=folder, track=False)


def scores(result) -> str:
    return markdown(
        [
            {
                "protocol": {"10_fold": "10-fold", "source_held_out": "family held out"}.get(row.protocol, "given"),
                "selector": row.selector,
                "winner named": f"{row.accuracy:.1%}",
                "any tied winner": f"{row.tied_accuracy:.1%}",
                "regret": f"{row.regret:.4f}",
                "gap closed": f"{row.gap_closed:z.0%}",
                "95% interval": f"{row.gap_closed_low:z.0%} to {row.gap_closed_high:z.0%}",
                "measures shuffled": f"{row.shuffled_gap_closed:z.0%}",
            }
            for row in result.scores.itertuples()
        ]
    )


def beside_weka(result) -> str:
    ours = result.errors.groupby(result.problems["source"]).mean()
    weka = pd.read_csv(data_folder() / "weka-errors.csv", index_col="problem").rename(columns={"j48": "tree"})
    weka = weka.groupby(lambda problem: problem.split("__")[0]).mean()
    cells = {name: ours[name].map("{:.3f}".format) + weka[name].map(" / {:.3f}".format) for name in ours}
    return markdown(pd.DataFrame(cells).reset_index().to_dict("records"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        paper = yaml.safe_load((ROOT / "experiments/classifier-selection.yaml").read_text())
        result = run(paper | {"repeats": 5}, Path(scratch))
        print(markdown(result.winners.round(3).to_dict("records")), scores(result), beside_weka(result), sep="\n")
        print(f"Luck: {result.luck:.0%}\n")
        learners = [*paper["meta_learners"], "kernel_ridge"]
        scenario = {"study": paper["study"], "datasets": [{"aslib": str(data_folder() / "aslib")}], "repeats": 5}
        print(scores(run(scenario | {"meta_learners": learners}, Path(scratch))))
