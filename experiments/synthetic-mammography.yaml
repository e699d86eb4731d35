# The ten transformations of Bernadó-Mansilla and Macià-Antolínez. Their 216 mammograms are not public,
# so these bags are synthetic, and the results say nothing about real patients.
name: synthetic-mammography
study: transformation_selection
datasets:
  - sample: synthetic_microcalcifications
transformations:
  - {name: average, label: Average}
  - {name: centroid, label: Centroid}
  - {name: random_member, label: Random}
  - {name: all_members, label: All}
  - {name: min_member, params: {column: area}, label: Min. area}
  - {name: max_member, params: {column: roughness}, label: Max. roughness}
  - {name: max_member, params: {column: compactness}, label: Max. compactness}
  - {name: max_member, params: {column: elongation}, label: Max. elongation}
  - {name: max_member, params: {column: feret_elongation}, label: Max. feret}
  - {name: max_member, params: {column: holes}, label: Max. holes}
