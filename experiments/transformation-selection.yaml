# Which way of turning a molecule's conformations into one row leaves the simplest problem?
name: transformation-selection
study: transformation_selection
datasets:
  - sample: musk1
    bag: bag
order_by: N1
