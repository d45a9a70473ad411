NUMBER OF DATA-REDUCTION PARAMETERS = 2

free-format partial derivatives
210 0.03 0.4 0
205 0.05 0.4 0.2

Uncertainties on data-reduction parameters
0.1 0.5

Correlation for data-reduction parameters
0.35
