#pragma once

// The regularised incomplete gamma and beta functions, and their derivatives by the parameters.
namespace nd::kernels::math {

double igamma(double a, double x);
double igammac(double a, double x);
double igamma_grad_a(double a, double x);

double betainc(double a, double b, double x);
double betainc_grad_a(double a, double b, double x);
double betainc_grad_b(double a, double b, double x);

}  // namespace nd::kernels::math
