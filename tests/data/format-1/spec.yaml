name: format-1
study: classifier_selection
datasets: [sample:iris, sample:pima]
measures: [F1, N3]
classifiers: [naive_bayes, {name: knn, params: {n_neighbors: 3}, label: 3-NN}]
meta_learners: [knn]
